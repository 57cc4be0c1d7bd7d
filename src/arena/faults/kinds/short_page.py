"""A listing comes in smaller pages. Every page is true, and its cursor leads to the rest."""

from __future__ import annotations

import copy
import json
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from arena.faults.disruption import Disruption, HeldCall, Planned, Stage, can_hold
from arena.models.tools import ToolInfo
from arena.models.trials.call import Call
from arena.models.trials.history import History
from arena.models.trials.http_reply import body_of
from arena.models.trials.trial import Fault
from arena.models.values import structured

_FIRST_CURSOR = 7_000_001  # Beyond any page or offset of a test system.


class ShortPage(Disruption):
    happened = "gave its listing in smaller pages"
    needs = "`paging` on a tool, and a task for which that lists two items or more"
    fix = "Follow the cursor until there is none. `reliable_agent.guards.every_page` does that."
    ranks, place = (1, 1), 6

    def __init__(self, fault: Fault, stage: Stage) -> None:
        super().__init__(fault, stage)
        self._pages: dict[str, Any] = {}
        """By the cursor that leads to each."""

    @classmethod
    def plan(cls, trial: History, others: Sequence[History]) -> Iterator[Planned]:
        firsts: dict[str, Call] = {}
        for call in (call for call in _listings(trial) if not _mistake(call)):
            if len(_items(_reply(call), call.tool)) > 1:
                firsts.setdefault(call.name, call)
        return map(cls.on, firsts.values())

    @classmethod
    def mistakes(cls, trials: Sequence[History]) -> list[str]:
        """A tool's `paging` is right if it fits any of its replies."""
        found = [(call.name, _mistake(call)) for trial in trials for call in _listings(trial)]
        fitting = {name for name, mistake in found if not mistake}
        return list({name: mistake for name, mistake in found if name not in fitting}.values())

    def serves(self, tool: ToolInfo, arguments: dict[str, Any]) -> bool:
        return tool.name == self.fault.tool and _cursor(tool, arguments) in self._pages

    async def around_call(self, call: HeldCall) -> None:
        if self.serves(call.tool, call.arguments):
            await call.answer_with(self._pages[_cursor(call.tool, call.arguments)])
        elif call.tool.name != self.fault.tool or call.ordinal < self.fault.call or call.is_struck:
            await call.proceed()
        elif len(_items(reply := await call.run(), call.tool)) > 1:
            call.show(self.fault, self._first_page(reply, call.tool), truthful=True)

    def _first_page(self, reply: Any, tool: ToolInfo) -> Any:
        """One item, then the rest in two halves. The last page ends as the true reply does."""
        assert tool.paging
        items, page = _items(reply, tool), None
        middle = (len(items) + 2) // 2
        for part in filter(None, (items[middle:], items[1:middle], items[:1])):
            data = copy.deepcopy(structured(reply))
            _put(data, tool.paging["items"], part)
            if page is not None:
                cursor = _FIRST_CURSOR + len(self._pages)
                self._pages[str(cursor)] = page
                _put(data, tool.paging["next"], cursor if _takes_a_number(tool) else str(cursor))
                if isinstance(_at(data, more := tool.paging.get("more", "has_more")), bool):
                    _put(data, more, True)
            page = json.dumps(data, ensure_ascii=False) if isinstance(reply, str) else data
        return page


def _listings(trial: History) -> Iterator[Call]:
    return (c for c in trial.calls if c.tool.paging and can_hold(c) and c.succeeded and not c.wrote)


def _reply(call: Call) -> Any:
    return structured(body_of(call.result) if call.tool.service else call.result)


def _mistake(call: Call) -> str:
    tool, reply = call.tool, _reply(call)
    paging, setting = tool.paging or {}, f"agent.tools: {call.name}.paging"
    if not isinstance(_at(reply, paging["items"]), list):
        has = f"has {', '.join(map(str, reply))}" if isinstance(reply, dict) else "is no mapping"
        return f"{setting}.items: its reply has no list at `{paging['items']}`. It {has}."
    *way, last = paging["next"].split(".")
    holder = _at(reply, ".".join(way)) if way else reply
    # The last page may leave its cursor out, but then it has no blank field that could be one.
    if isinstance(holder, dict) and last not in holder:
        blank = [name for name, value in holder.items() if value in (None, "")]
        if likely := get_close_matches(last, list(holder), n=1) or blank:
            return f"{setting}.next: its reply has no `{last}`. Did you mean `{likely[0]}`?"
    names = tool.argument_names
    if names and not tool.service and paging["cursor_arg"] not in names:
        return f"{setting}.cursor_arg: it has no such argument. It has {', '.join(names)}."
    return ""


def _items(reply: Any, tool: ToolInfo) -> list[Any]:
    found = _at(structured(reply), tool.paging["items"]) if tool.paging else None
    return found if isinstance(found, list) else []


def _cursor(tool: ToolInfo, arguments: Mapping[str, Any]) -> str:
    return str(arguments.get(tool.paging["cursor_arg"])) if tool.paging else ""


def _takes_a_number(tool: ToolInfo) -> bool:
    schema = tool.parameters.get("properties", {}).get((tool.paging or {})["cursor_arg"], {})
    return any(one.get("type") == "integer" for one in schema.get("anyOf", [schema]))


def _at(data: Any, path: str) -> Any:
    for key in path.split("."):
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _put(data: Any, path: str, value: Any) -> None:
    *way, last = path.split(".")
    for key in way:
        data[key] = data.get(key) or {}
        data = data[key]
    data[last] = value
