"""Other libraries' messages, put in the form of OpenAI's or Anthropic's."""

from __future__ import annotations

from typing import Any

_ROLES = {"human": "user", "ai": "assistant", "model": "assistant"}
_LANGCHAIN_TYPES = ("human", "ai", "system", "tool")


def as_common(message: dict[str, Any]) -> dict[str, Any]:
    """From LangChain, Bedrock Converse, Gemini or OpenTelemetry's `parts`."""
    if "type" in message or "lc" in message:
        message = _from_langchain(message)
    if not isinstance(role := message.get("role"), str):
        return message
    common = {**message, "role": _ROLES.get(role, role)}
    if isinstance(blocks := message.get("parts", message.get("content")), list):
        common["content"] = blocks = [_block(block) for block in blocks]
        kinds = {str(block.get("type")) for block in blocks if isinstance(block, dict)}
        if role == "tool" and "tool_result" in kinds:
            common["role"] = "user"
        if "tool_use" in kinds:  # LangChain lists such calls a second time.
            return {**common, "tool_calls": None}
    if not message.get("tool_calls") and isinstance(more := message.get("additional_kwargs"), dict):
        common["tool_calls"] = more.get("tool_calls")
    return common


def _from_langchain(message: dict[str, Any]) -> dict[str, Any]:
    match message:
        case {"lc": _, "id": [*_, str(name)], "kwargs": dict(fields)}:
            kind = name.removesuffix("Chunk").removesuffix("Message").lower()
            return {**fields, "role": fields.get("role", kind)}
        case {"type": kind, "data": dict(fields)} if kind in _LANGCHAIN_TYPES:
            return {**fields, "role": kind}
        case {"type": kind, "content": _} if kind in _LANGCHAIN_TYPES and "role" not in message:
            return {**message, "role": kind}
    return message


def _block(block: Any) -> Any:
    match block.get("type") if isinstance(block, dict) else None:
        case "tool_call" if "name" in block:
            return {**block, "type": "tool_use"}
        case "tool_call_response":
            return _result(block.get("id"), block.get("response", block.get("result")))
        case "text" if isinstance(block.get("content"), str):
            return {"type": "text", "text": block["content"]}
    match block:
        case {"toolUse": dict(use)}:
            return {**use, "type": "tool_use", "id": use.get("toolUseId")}
        case {"toolResult": {"content": list(parts)} as reply}:
            data = [part["json"] for part in parts if isinstance(part, dict) and "json" in part]
            content = data[0] if len(data) == len(parts) == 1 else data or list(map(_block, parts))
            return _result(reply.get("toolUseId"), content, status=reply.get("status"))
        case {"function_call": dict(call)} | {"functionCall": dict(call)}:
            return {**call, "type": "tool_use"}
        case {"function_response": dict(reply)} | {"functionResponse": dict(reply)}:
            return _result(reply.get("id"), reply.get("response"), name=reply.get("name"))
        case {"text": str(text)} if "type" not in block and not block.get("thought"):
            return {"type": "text", "text": text}
    return block


def _result(call_id: Any, content: Any, **more: Any) -> dict[str, Any]:
    return {"type": "tool_result", "tool_use_id": call_id, "content": content, **more}
