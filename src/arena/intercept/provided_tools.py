"""The callables that are handed to an agent that takes its tools from Arena."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from typing import Any

from arena.intercept import current_trial
from arena.intercept.live import LiveTrial
from arena.intercept.tool import Tool, signature_of
from arena.intercept.toolbox import Toolbox


def hand_over(
    toolbox: Toolbox, trial: LiveTrial, *, awaitable: bool
) -> dict[str, Callable[..., Any]]:
    """The trial's tools by name. Each has `.name`, `.description` and `.input_schema`."""
    offered = toolbox.offered(trial.spec.world)
    return {name: _handed(toolbox, trial, tool, awaitable) for name, tool in offered.items()}


def _handed(toolbox: Toolbox, trial: LiveTrial, tool: Tool, awaitable: bool) -> Callable[..., Any]:
    def start(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if tool.function is None:
            return toolbox.serve(trial, tool, tool.arguments(args, kwargs), awaits=awaitable)
        return tool.function(*args, **kwargs)

    def call(*args: Any, **kwargs: Any) -> Any:
        # The agent may call this from any thread, and it still belongs to this trial.
        token = current_trial.trial.set(trial)
        try:
            result = start(args, kwargs)
            return asyncio.run(result) if inspect.iscoroutine(result) else result
        finally:
            current_trial.trial.reset(token)

    async def acall(*args: Any, **kwargs: Any) -> Any:
        token = current_trial.trial.set(trial)
        try:
            result = start(args, kwargs)
            return await result if isinstance(result, Awaitable) else result
        finally:
            current_trial.trial.reset(token)

    handed, info = acall if awaitable else call, tool.info
    handed.__name__ = handed.__qualname__ = info.name
    handed.__doc__ = info.description
    vars(handed).update(name=info.name, description=info.description, input_schema=info.parameters)
    if tool.function is None and tool.signature is not None:
        vars(handed)["__signature__"] = tool.signature
    elif tool.function is not None and (signature := signature_of(tool.function)):
        vars(handed)["__signature__"] = signature
    return handed
