"""The tool calls that only the model proxy sees: asked for in a reply, answered in a request."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass

from arena.account.guesses import sounds_like_answer, sounds_like_read
from arena.adapters.proxies.model.api import MISSHAPEN, NAMESPACED, Api, AskedCall, Json, ToolResult
from arena.intercept.live import LiveTrial
from arena.intercept.open_call import OpenCall
from arena.intercept.tool import Tool
from arena.intercept.toolbox import Toolbox
from arena.models.tools import ToolInfo
from arena.models.trials.events import ToolFound
from arena.models.values import as_text

Describe = Callable[[str, Json], Tool | None]
"""Makes a tool from its name and facts. None for one whose calls are recorded somewhere else."""

# How frameworks tell a model of an exception, where the API has no flag for it.
_FRAMEWORK_ERROR = re.compile(
    r"\AAn error occurred while |\AMCP error |Fix the errors and try again\.\s*\Z"
)


class ToolFailed(Exception):
    """The agent told the model that its tool had failed."""


@dataclass(slots=True)
class _Awaited:
    tool: Tool
    asked: AskedCall | None
    """None if the agent got it garbled, and so may have made another call, or none."""
    answered: bool = False
    shown: tuple[str, bool] | None = None
    """What the model is shown in place of the result, and whether that is an error."""


class ToolCalls:
    def __init__(
        self, trial: LiveTrial, toolbox: Toolbox, describe: Describe, *, records: bool
    ) -> None:
        self._trial, self._toolbox, self._describe = trial, toolbox, describe
        self._records = records
        self._met: set[str] = set()
        self._tools: dict[str, Tool] = {}
        self._awaited: dict[str, list[_Awaited]] = {}

    def read_request(self, api: Api, request: Json) -> bool:
        """Record the results in a request, and apply faults to them. Says if it was changed."""
        new = [tool for tool in api.tools(request) if tool[0] not in self._met]
        self._toolbox.names.meet(_names(name) for name, _, _ in new)
        offered = {
            name: self._tool(name, {"description": description, "parameters": schema})
            for name, description, schema in new
        }
        self._meet(offered)
        by_id: dict[str, list[ToolResult]] = {}
        for result in api.results(request):
            by_id.setdefault(result.call_id, []).append(result)
        changed = False
        for call_id, results in by_id.items():
            # Some servers use an id again, and some agents send only the newest results.
            newest_first = zip(self._awaited.get(call_id, [])[::-1], results[::-1], strict=False)
            for awaited, result in reversed(list(newest_first)):
                if not awaited.answered:
                    self._answer(awaited, result, api, request)
                if awaited.shown:  # On every later request too, or the truth would come back.
                    result.rewrite(awaited.shown[0], failed=awaited.shown[1])
                    changed = True
        return changed

    def guard(self, api: Api, data: Json) -> None:
        """Stop the run before the agent sees a call, in a reply or an event, that lacks consent.

        The model may call a tool that this request did not list, such as a stored prompt's.
        """
        names: list[str] = []
        with contextlib.suppress(*MISSHAPEN):  # The agent can make no more of it.
            names.extend(filter(None, api.names_called(data)))
        self._meet({name: self._tool(name, {}) for name in names if name not in self._met})

    def read_reply(self, calls: list[AskedCall], *, garbled: bool) -> None:
        for asked in calls:
            if tool := self._tools.get(asked.name):
                whole = not garbled and asked.arguments is not None
                awaited = _Awaited(tool, asked if whole else None)
                self._awaited.setdefault(asked.id, []).append(awaited)

    def unanswered(self) -> str | None:
        """A tool that may have run unseen. One like `final_result` only carries the answer."""
        for calls in list(self._awaited.values()):
            for info in (call.tool.info for call in calls if call.asked and not call.answered):
                if not _carries_the_answer(info):
                    return info.name
        return None

    def _tool(self, name: str, facts: Json) -> Tool | None:
        return self._describe(self._toolbox.names.of(*_names(name)), facts)

    def _meet(self, found: dict[str, Tool | None]) -> None:
        tools = {name: tool for name, tool in found.items() if tool}
        self._toolbox.require_consent(self._trial, (tool.info for tool in tools.values()))
        self._met.update(found)
        for name, tool in tools.items() if self._records else ():
            self._tools[name] = tool
            self._trial.emit(ToolFound(asdict(tool.info)))

    def _open(self, tool: Tool, asked: AskedCall | None) -> OpenCall | None:
        if asked is None or asked.arguments is None:
            return None
        call = self._trial.open_call(tool, asked.arguments)
        if call.prevented and not tool.info.can_be_said_not_to_run:
            call.fault = None
        return call

    def _answer(self, awaited: _Awaited, result: ToolResult, api: Api, request: Json) -> None:
        awaited.answered, text = True, result.text
        echoed = {asked.id: asked for asked in api.echoed_calls(request)}
        call = self._open(awaited.tool, awaited.asked or echoed.get(result.call_id))
        if call is None:
            return
        if result.flagged or _FRAMEWORK_ERROR.search(text):
            call.raised(ToolFailed(text))
            return
        try:
            shown = call.returned(text)
        except Exception as fault:
            awaited.shown = (f"Error: {fault}", True)
        else:
            if shown is not text:
                failed = call.fault is not None and call.fault.kind == "error_result"
                awaited.shown = (as_text(shown), failed)


def _names(offered: str) -> tuple[str, str]:
    return offered.rpartition(NAMESPACED)[2], offered.replace(NAMESPACED, ".")


def _carries_the_answer(info: ToolInfo) -> bool:
    if info.writes is None:
        return sounds_like_answer(info.name)
    return not info.writes and not sounds_like_read(info.name)
