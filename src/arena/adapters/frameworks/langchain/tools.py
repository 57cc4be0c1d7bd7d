"""LangChain's tools: intercepting the agent's own, and giving it Arena's."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any

from langchain_core.runnables import Runnable, RunnableBinding
from langchain_core.tools import BaseTool, StructuredTool, Tool

from arena.adapters.built_in.tool_loop import result_of
from arena.adapters.frameworks.base import setter
from arena.adapters.frameworks.own_tools import FrameworkTool, OwnTools, intercepts
from arena.adapters.loading.reachable import in_library
from arena.adapters.transport.paths import at_path
from arena.intercept.declared import facts_from_hints
from arena.intercept.tool import signature_of
from arena.intercept.toolbox import Toolbox
from reliable_agent.schemas import converter_for, is_async

_EXECUTORS_OWN = ("_Exception", "invalid_tool")  # How AgentExecutor reports a model's mistakes.
_INTERNAL_ERROR = -32603  # JSON-RPC's code.
_SLOTS = ("func", "coroutine")


def take_all(own: OwnTools, tools: list[BaseTool]) -> None:
    own.take_all(_read(tool) for tool in tools if tool.name not in _EXECUTORS_OWN)


def take_when_run(own: OwnTools) -> None:
    """A graph's node or a middleware may run a tool that could not be found beforehand."""

    def taking(run: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(run)
        def take_and_run(tool: BaseTool, /, *args: Any, **kwargs: Any) -> Any:
            take_all(own, [tool])
            return run(tool, *args, **kwargs)

        return take_and_run

    for method in ("run", "arun"):
        setattr(BaseTool, method, taking(getattr(BaseTool, method)))


def unwrap_listed(toolbox: Toolbox) -> None:
    """An `entry_point` in `agent.tools` may name a LangChain tool. Its function is handed over."""
    for name, known in list(toolbox.own.items()):
        if isinstance(tool := known.function, (StructuredTool, Tool)):
            toolbox.adopt(tool.func or tool.coroutine, name=name, **_read(tool).facts)


def needs_loop(tool: BaseTool) -> bool:
    return getattr(tool, "func", True) is None


def arenas_tool(handed: Any, *, shows_errors: bool) -> BaseTool:
    """Errors are raised, for the user's agent to deal with, unless Arena built the agent."""
    convert = converter_for(handed)

    def call(**arguments: Any) -> Any:
        return handed(**convert(arguments))

    async def acall(**arguments: Any) -> Any:
        if shows_errors:
            return await result_of({handed.name: handed}, handed.name, arguments)
        return await call(**arguments)

    awaits = is_async(handed)
    return StructuredTool(
        name=handed.name,
        description=handed.description,
        args_schema=handed.input_schema,
        func=None if awaits else intercepts(call),
        coroutine=intercepts(acall) if awaits else None,
    )


def _slots(tool: BaseTool) -> list[str]:
    """The attributes that hold the functions which do the tool's work."""
    if isinstance(tool, (StructuredTool, Tool)):
        return [slot for slot in _SLOTS if getattr(tool, slot)]
    return ["_run"] if type(tool)._arun is BaseTool._arun else ["_run", "_arun"]


def _read(tool: BaseTool) -> FrameworkTool:
    functions = {getattr(tool, slot): setter(tool, slot) for slot in _slots(tool)}
    signatures = filter(None, map(signature_of, functions))
    parameters = [name for signature in signatures for name in signature.parameters]
    facts = {"description": tool.description, "delegates": _delegates(tool), **_hinted(tool)}
    read = FrameworkTool(tool.name, functions, facts, as_failure=_as_mcp_failure(tool))
    read.pairs = tool.response_format == "content_and_artifact"
    if isinstance(tool, Tool):  # It has one input, whatever that is called.
        read.injected = frozenset(parameters) - {*parameters[:1]}
        return read
    schema: Any = tool.tool_call_schema
    asked = schema.get("properties", {}) if isinstance(schema, dict) else _fields(schema)
    if not isinstance(schema, dict):
        schema = {"type": "object", "properties": tool.args}
    facts["parameters"] = schema
    read.injected = frozenset(parameters).difference(asked)
    return read


def _as_mcp_failure(tool: BaseTool) -> Callable[[BaseException], BaseException] | None:
    """`langchain.mcp` shows the model a call that failed on its way, and the run goes on."""
    module = getattr(tool.handle_tool_error, "__module__", None)
    if module != "langchain.mcp.tools":
        return None
    client = sys.modules[module]

    def as_failure(fault: BaseException) -> BaseException:
        late = isinstance(fault, TimeoutError)
        cause = client.MCPError(client.REQUEST_TIMEOUT if late else _INTERNAL_ERROR, str(fault))
        text = client._call_failure_message(tool.name, cause)
        failure: BaseException = client._MCPToolError([{"type": "text", "text": text}])
        return failure

    return as_failure


def _hinted(tool: BaseTool) -> dict[str, Any]:
    """`langchain.mcp` nests a server's hints. The older `langchain-mcp-adapters` does not."""
    nested = at_path(tool.metadata, "mcp.tool.annotations")
    return facts_from_hints(nested or tool.metadata)


def _delegates(tool: BaseTool) -> bool:
    """Whether a library made it to pass the turn to another agent, as `graph.as_tool()` does."""
    function = getattr(tool, "func", None) or getattr(tool, "coroutine", None)
    if not isinstance(function, FunctionType) or not in_library(function):
        return False
    if "__handoff_destination" in (tool.metadata or {}):
        return True
    held = inspect.getclosurevars(function).nonlocals.values()
    return any(isinstance(item, Runnable) and _is_agent(item) for item in held)


def _is_agent(runnable: Runnable[Any, Any]) -> bool:
    while isinstance(runnable, RunnableBinding):
        runnable = runnable.bound
    return any(kind.__name__ in ("Pregel", "AgentExecutor") for kind in type(runnable).__mro__)


def _fields(model: Any) -> Any:
    return model.model_fields if hasattr(model, "model_fields") else model.__fields__
