"""The four wire formats of `model_server`: reading requests, and writing replies and streams."""

import json

PATHS = {
    "/chat/completions": "chat",
    "/responses": "responses",
    "/messages": "anthropic",
    "/v2/chat": "cohere",
}
_DELTAS = (".delta", "-delta", "block_delta")


def read_tools(body):
    tools = (tool.get("function", tool) for tool in body.get("tools") or ())
    return {t["name"]: t.get("parameters") or t.get("input_schema") for t in tools if "name" in t}


def read_messages(body, items):
    system = _text(body.get("system") or body.get("instructions"))
    messages = [{"role": "system", "content": system}] if system else []
    for item in items:
        for message in _neutral(item):
            if message["role"] == "assistant" and messages and messages[-1]["role"] == "assistant":
                messages[-1]["content"] += message["content"]
                messages[-1]["calls"] += message["calls"]
            else:
                messages.append(message)
    names = {call["id"]: call["name"] for m in messages for call in m.get("calls", ())}
    return [{**m, "name": names.get(m["id"])} if m["role"] == "tool" else m for m in messages]


def _neutral(item):
    role, content = item.get("role"), item.get("content")
    blocks = content if isinstance(content, list) else []
    if item.get("type") == "function_call":
        yield {"role": "assistant", "content": "", "calls": [_call(item["call_id"], item)]}
    elif item.get("type") == "function_call_output":
        yield _result(item["call_id"], item["output"])
    elif role == "tool":
        yield _result(item["tool_call_id"], content)
    elif role == "assistant":
        calls = [_call(call["id"], call["function"]) for call in item.get("tool_calls") or ()]
        calls += [_call(block["id"], block) for block in blocks if block["type"] == "tool_use"]
        yield {"role": role, "content": _text(content or item.get("tool_plan")), "calls": calls}
    elif role:
        results = [block for block in blocks if block["type"] == "tool_result"]
        for block in results:
            yield _result(block["tool_use_id"], block.get("content"), block.get("is_error"))
        if _text(content) or not results:
            yield {"role": "user" if role == "user" else "system", "content": _text(content)}


def _text(content):
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content)
    return content or ""


def _call(call_id, call):
    return {"id": call_id, "name": call["name"], "arguments": _parsed(call)}


def _parsed(call):
    arguments = call.get("input", call.get("arguments"))
    try:
        return json.loads(arguments)
    except (TypeError, ValueError):
        return arguments


def _result(call_id, content, is_error=False):
    return {"role": "tool", "id": call_id, "content": _text(content), "is_error": bool(is_error)}


def error(api, fail):
    if api == "cohere":
        return {"id": fail.code, "message": fail.message}
    detail = {"type": fail.code, "code": fail.code, "message": fail.message}
    return {"type": "error", "error": detail} if api == "anthropic" else {"error": detail}


def as_sse(event):
    if event == "[DONE]":
        return "data: [DONE]\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def is_delta(event):
    """Whether the event carries a piece of text or of arguments."""
    if event == "[DONE]":
        return False
    delta = (event.get("choices") or [{}])[0].get("delta", {})
    kind = event.get("type", "")
    return kind.endswith(_DELTAS) or bool({"content", "tool_calls"} & set(delta))


def _halves(text):
    return [half for half in (text[: len(text) // 2], text[len(text) // 2 :]) if half]


def _json_text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _chat_calls(say):
    functions = [{"name": c.name, "arguments": _json_text(c.arguments)} for c in say.calls]
    return [
        {"id": call.id, "type": "function", "function": function}
        for call, function in zip(say.calls, functions, strict=True)
    ]


def _counts(say, input_name="input_tokens", output_name="output_tokens"):
    return say.usage and {input_name: say.usage[0], output_name: say.usage[1]}


def _chat(say, reply_id, model):
    message = {"role": "assistant", "content": say.text or (None if say.calls else "")}
    if say.calls:
        message["tool_calls"] = _chat_calls(say)
    usual = "tool_calls" if say.calls else "stop"
    finish = {"length": "length", "refusal": "content_filter"}.get(say.finish, usual)
    counts = _counts(say, "prompt_tokens", "completion_tokens")
    return {
        "id": reply_id,
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": counts and {**counts, "total_tokens": sum(say.usage)},
    }


def _chat_stream(reply, body):
    base = {**reply, "object": "chat.completion.chunk", "usage": None}
    choice = reply["choices"][0]

    def chunk(delta, finish=None):
        return {**base, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

    yield chunk({"role": "assistant"})
    for half in _halves(choice["message"]["content"] or ""):
        yield chunk({"content": half})
    for index, call in enumerate(choice["message"].get("tool_calls", ())):
        opening = {**call, "index": index, "function": {**call["function"], "arguments": ""}}
        yield chunk({"tool_calls": [opening]})
        for half in _halves(call["function"]["arguments"]):
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": half}}]})
    yield chunk({}, choice["finish_reason"])
    if (body.get("stream_options") or {}).get("include_usage"):
        yield {**base, "choices": [], "usage": reply["usage"]}
    yield "[DONE]"


def _responses(say, reply_id, model):
    output = []
    if say.thinking:
        thought = {"summary": [], "encrypted_content": say.thinking}
        output.append({"type": "reasoning", "id": f"rs_{reply_id}", **thought})
    if say.text or not say.calls:
        part = {"type": "output_text", "text": say.text, "annotations": []}
        said = {"role": "assistant", "status": "completed", "content": [part]}
        output.append({"type": "message", "id": f"msg_{reply_id}", **said})
    for call in _chat_calls(say):
        ids = {"id": f"fc_{call['id']}", "call_id": call["id"]}
        output.append({"type": "function_call", "status": "completed", **ids, **call["function"]})
    reason = {"length": "max_output_tokens", "refusal": "content_filter"}.get(say.finish)
    details = {
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    return {
        "id": reply_id,
        "object": "response",
        "created_at": 1,
        "model": model,
        "status": "incomplete" if reason else "completed",
        "incomplete_details": reason and {"reason": reason},
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": say.usage and {**_counts(say), "total_tokens": sum(say.usage), **details},
    }


def _responses_stream(reply, _body):
    opening = {**reply, "status": "in_progress", "output": [], "usage": None}
    events = [("created", {"response": opening})]
    for index, item in enumerate(reply["output"]):
        events += [(kind, {"output_index": index, **rest}) for kind, rest in _item_events(item)]
    events.append((reply["status"], {"response": reply}))
    for number, (kind, rest) in enumerate(events):
        yield {"type": f"response.{kind}", "sequence_number": number, **rest}


def _item_events(item):
    at = {"item_id": item["id"]}
    blank = {"message": {"content": []}, "function_call": {"arguments": ""}}.get(item["type"], {})
    yield "output_item.added", {"item": {**item, **blank}}
    if item["type"] == "function_call":
        for half in _halves(item["arguments"]):
            yield "function_call_arguments.delta", {**at, "delta": half}
        whole = {"name": item["name"], "arguments": item["arguments"]}
        yield "function_call_arguments.done", {**at, **whole}
    elif item["type"] == "message":
        at, part = {**at, "content_index": 0}, item["content"][0]
        yield "content_part.added", {**at, "part": {**part, "text": ""}}
        for half in _halves(part["text"]):
            yield "output_text.delta", {**at, "delta": half, "logprobs": []}
        yield "output_text.done", {**at, "text": part["text"], "logprobs": []}
        yield "content_part.done", {**at, "part": part}
    yield "output_item.done", {"item": item}


def _anthropic(say, reply_id, model):
    blocks = [{"type": "thinking", "thinking": say.thinking, "signature": "signed"}]
    blocks = blocks if say.thinking else []
    if say.text or not say.calls:
        blocks.append({"type": "text", "text": say.text})
    for call in say.calls:
        arguments = _parsed({"input": call.arguments})
        blocks.append({"type": "tool_use", "id": call.id, "name": call.name, "input": arguments})
    usual = "tool_use" if say.calls else "end_turn"
    return {
        "id": reply_id,
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": blocks,
        "stop_reason": {"length": "max_tokens", "refusal": "refusal"}.get(say.finish, usual),
        "stop_sequence": None,
        "usage": _counts(say),
    }


def _anthropic_stream(reply, _body):
    usage = reply["usage"] or {"input_tokens": 0, "output_tokens": 0}
    opening = {"content": [], "stop_reason": None, "usage": {**usage, "output_tokens": 0}}
    yield {"type": "message_start", "message": {**reply, **opening}}
    for index, block in enumerate(reply["content"]):
        name, blank, kind, piece = {
            "text": ("text", "", "text_delta", "text"),
            "thinking": ("thinking", "", "thinking_delta", "thinking"),
            "tool_use": ("input", {}, "input_json_delta", "partial_json"),
        }[block["type"]]
        at = {"index": index}
        yield {"type": "content_block_start", **at, "content_block": {**block, name: blank}}
        for half in _halves(_json_text(block[name])):
            yield {"type": "content_block_delta", **at, "delta": {"type": kind, piece: half}}
        yield {"type": "content_block_stop", **at}
    stop = {"stop_reason": reply["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": stop, "usage": usage}
    yield {"type": "message_stop"}


def _cohere(say, reply_id, _model):
    said = {"content": [{"type": "text", "text": say.text}]}
    if say.calls:
        said = {"tool_plan": say.text, "tool_calls": _chat_calls(say)}
    usual = "TOOL_CALL" if say.calls else "COMPLETE"
    return {
        "id": reply_id,
        "message": {"role": "assistant", **said},
        "finish_reason": "MAX_TOKENS" if say.finish == "length" else usual,
        "usage": say.usage and {"billed_units": _counts(say), "tokens": _counts(say)},
    }


def _cohere_stream(reply, _body):
    def event(kind, index=0, **message):
        return {"type": kind, "index": index, "delta": {"message": message}}

    message = reply["message"]
    yield {**event("message-start", role="assistant"), "id": reply["id"]}
    for block in message.get("content", ()):
        yield event("content-start", content={"type": "text", "text": ""})
        for half in _halves(block["text"]):
            yield event("content-delta", content={"text": half})
        yield {"type": "content-end", "index": 0}
    for half in _halves(message.get("tool_plan", "")):
        yield event("tool-plan-delta", tool_plan=half)
    for index, call in enumerate(message.get("tool_calls", ())):
        opening = {**call, "function": {**call["function"], "arguments": ""}}
        yield event("tool-call-start", index, tool_calls=opening)
        for half in _halves(call["function"]["arguments"]):
            yield event("tool-call-delta", index, tool_calls={"function": {"arguments": half}})
        yield {"type": "tool-call-end", "index": index}
    ending = {"finish_reason": reply["finish_reason"], "usage": reply["usage"]}
    yield {"type": "message-end", "delta": ending}


WRITERS = {
    "chat": (_chat, _chat_stream),
    "responses": (_responses, _responses_stream),
    "anthropic": (_anthropic, _anthropic_stream),
    "cohere": (_cohere, _cohere_stream),
}
