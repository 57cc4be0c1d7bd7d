"""A small tool loop on each official SDK, for each API that the model proxy speaks."""

import json

import pytest

anthropic = pytest.importorskip("anthropic")
openai = pytest.importorskip("openai")

APIS = ("chat", "responses", "messages")
API_ERRORS = (openai.APIError, anthropic.APIError)
SCHEMA = {"type": "object", "properties": {"order_id": {"type": "string"}}}
KEY = "sk-test-Key0123456789abcdef"


def talk(api, seat, *, stream=False, tools=None, **client):
    """The final answer. `tools` maps a name to a function of the order's id."""
    loop = {"chat": _chat, "responses": _responses, "messages": _messages}[api]
    if api == "messages":
        make, url = anthropic.Anthropic, seat["ANTHROPIC_BASE_URL"]
    else:
        make, url = openai.OpenAI, seat["OPENAI_BASE_URL"]
    with make(base_url=url, api_key=KEY, **{"max_retries": 0, **client}) as sdk:
        return loop(sdk, stream, tools or {})


def _run(tools, name, arguments):
    try:
        arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
        return json.dumps(tools[name](**arguments))
    except (TypeError, ValueError):
        return "Error: bad arguments"


def _chat(sdk, stream, tools):
    messages = [{"role": "user", "content": "Go"}]
    offered = [{"type": "function", "function": {"name": n, "parameters": SCHEMA}} for n in tools]
    while True:
        asked = {"model": "gpt-6-luna", "messages": messages, "tools": offered}
        if stream:
            with sdk.chat.completions.stream(**asked) as events:
                list(events)
                message = events.current_completion_snapshot.choices[0].message
        else:
            message = sdk.chat.completions.create(**asked).choices[0].message
        if not message.tool_calls:
            return message.content
        messages.append(message.model_dump(exclude_none=True))
        for call in message.tool_calls:
            result = _run(tools, call.function.name, call.function.arguments)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


def _responses(sdk, stream, tools):
    offered = [{"type": "function", "name": name, "parameters": SCHEMA} for name in tools]
    asked = {"model": "gpt-6-luna", "input": "Go", "tools": offered}
    asked["conversation"] = sdk.conversations.create().id
    while True:
        if stream:
            events = list(sdk.responses.create(**asked, stream=True))
            text = "".join(e.delta for e in events if e.type == "response.output_text.delta")
            items = [e.item for e in events if e.type == "response.output_item.done"]
        else:
            reply = sdk.responses.create(**asked)
            text, items = reply.output_text, reply.output
        if not (calls := [item for item in items if item.type == "function_call"]):
            return text
        results = ((call.call_id, _run(tools, call.name, call.arguments)) for call in calls)
        asked["input"] = [
            {"type": "function_call_output", "call_id": call_id, "output": output}
            for call_id, output in results
        ]


def _messages(sdk, stream, tools):
    messages = [{"role": "user", "content": "Go"}]
    offered = [{"name": name, "input_schema": SCHEMA} for name in tools]
    while True:
        asked = {"model": "claude-haiku-5-5", "max_tokens": 99, "tools": offered}
        if stream:
            with sdk.messages.stream(messages=messages, **asked) as events:
                blocks = events.get_final_message().content
        else:
            blocks = sdk.messages.create(messages=messages, **asked).content
        if not (calls := [block for block in blocks if block.type == "tool_use"]):
            return "".join(block.text for block in blocks if block.type == "text")
        results = [
            {"type": "tool_result", "tool_use_id": c.id, "content": _run(tools, c.name, c.input)}
            for c in calls
        ]
        messages += [{"role": "assistant", "content": blocks}, {"role": "user", "content": results}]
