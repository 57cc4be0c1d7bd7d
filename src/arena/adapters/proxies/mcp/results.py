"""Between MCP's tools and results, and the facts and plain values that Arena records."""

from __future__ import annotations

from typing import Any

import mcp
import mcp_types as types
from mcp import MCPError

from arena.faults.kinds.error import ToolUnavailable
from arena.faults.kinds.error_result import ERROR_REPLY
from arena.intercept.declared import facts_from_hints
from arena.models.tools import ToolInfo
from arena.models.values import as_text

_TIMED_OUT = -32001  # The code that the official clients give a request that timed out.
_OF_THE_PROTOCOL = ("io.modelcontextprotocol/", "progress_token", "progressToken")


class ToolFailed(Exception):
    """The server marked its result as an error."""

    def __init__(self, result: types.CallToolResult) -> None:
        super().__init__(_text_of(result))
        self.result = result


def facts_of(tool: types.Tool) -> dict[str, Any]:
    facts = facts_from_hints(tool.annotations and tool.annotations.model_dump())
    return {"description": tool.description, "parameters": tool.input_schema, **facts}


def listing_of(info: ToolInfo) -> types.Tool:
    hints = None if info.writes is None else types.ToolAnnotations(read_only_hint=not info.writes)
    return types.Tool(
        name=info.name,
        description=info.description,
        input_schema=info.parameters,
        annotations=hints,
    )


def value_of(result: types.CallToolResult, tool: types.Tool) -> Any:
    if result.is_error:
        raise ToolFailed(result)
    data = result.structured_content
    if data is None:
        return _text_of(result)
    return data.get("result") if _wraps_its_result(tool) and isinstance(data, dict) else data


def meta_to_forward(params: types.CallToolRequestParams) -> Any:
    """The agent's own entries. Those of the protocol describe its connection, and not Arena's."""
    entries = dict(params.meta or {}).items()
    return {k: v for k, v in entries if not k.startswith(_OF_THE_PROTOCOL)} or None


def is_lost(error: MCPError) -> bool:
    """A server may use the code of a closed connection for an error of its own."""
    closed = getattr(mcp, "ConnectionClosedError", MCPError)  # Older SDKs cannot tell the two.
    return isinstance(error, closed) and error.code == types.CONNECTION_CLOSED


def result_of(value: Any, tool: types.Tool) -> types.CallToolResult:
    """The result that shows `value`, which a world, a `returns` or a fault has made."""
    text = "" if value is None else as_text(value)
    if ERROR_REPLY in text or (isinstance(value, dict) and value.get("error")):
        return _result(text, is_error=True)
    if _wraps_its_result(tool):
        return _result(text, structured_content={"result": value})
    return _result(text, **({"structured_content": value} if isinstance(value, dict) else {}))


def failure_of(error: Exception) -> types.CallToolResult:
    """A timeout or an outage is a protocol error, which a client raises. The rest is a result."""
    if isinstance(error, ToolFailed):
        return error.result
    if isinstance(error, MCPError):
        raise error
    if isinstance(error, (TimeoutError, ToolUnavailable)):
        code = _TIMED_OUT if isinstance(error, TimeoutError) else types.INTERNAL_ERROR
        raise MCPError(code, str(error))
    return _result(str(error), is_error=True)


def _result(text: str, **fields: Any) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], **fields)


def _text_of(result: types.CallToolResult) -> str:
    texts = ((block, getattr(block, "resource", block)) for block in result.content)
    return "\n".join(getattr(held, "text", f"<{block.type}>") for block, held in texts)


def _wraps_its_result(tool: types.Tool) -> bool:
    """The Python SDK gives a value that is no object as `{"result": value}`."""
    return list((tool.output_schema or {}).get("properties", ())) == ["result"]
