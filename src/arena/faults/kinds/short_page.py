"""A listing comes in smaller pages. Every page is true, and its cursor leads to the rest."""

from __future__ import annotations

import copy
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

from arena.faults.disruption import Disruption, HeldCall, Planned, Stage, can_hold
from arena.models.tools import ToolInfo
from arena.models.trials.call import Call
from arena.models.trials.history import History
from arena.models.trials.http_reply import body_of
from arena.models.trials.trial import Fault
from arena.models.values import canonical, structured

_FIRST_CURSOR = 7_000_001  # Beyond any page or offset of a test system.
_UNSEEN = (
    "The agent did not follow a cursor that no true reply of `{}` has shown. Correct the tool's "
    "`paging.next`, or add a task for which its reply has that field"
)


@dataclass(slots=True)
class _Listing:
    """The pages of one true reply, after its first."""

    start: int | None
    """The page or the offset that was asked for."""
    is_counted: bool
    is_last: bool
    pages: dict[str, Any] = field(default_factory=dict)
    """In their order, by the cursor that the agent is shown for each."""
    served: dict[str, Any] = field(default_factory=dict)
    """By the cursor that it sent."""

    def page_at(self, cursor: str) -> Any:
        """An agent may count for itself, by pages, items or its limit: a new number is the next."""
        if cursor in self.served:
            return self.served[cursor]
        if self.is_last and cursor.isdecimal() and (self.is_counted or cursor not in self.pages):
            rest = list(self.pages.values())[len(self.served) :]
            return rest[0] if rest and int(cursor) > (self.start or 0) else None
        return self.pages.get(cursor)


class ShortPage(Disruption):
    happened = "gave its listing in smaller pages"
    needs = (
        "`paging` on a tool, and a task for which its last page lists two items or more and "
        "gives no count of the pages"
    )
    fix = (
        "Follow the cursor until there is none. `reliable_agent.guards.every_page` does that. "
        "If the agent does so, correct the tool's `paging.next`."
    )
    ranks, place = (1, 1), 6

    def __init__(self, fault: Fault, stage: Stage) -> None:
        super().__init__(fault, stage)
        self._listings: dict[str, _Listing] = {}
        """By the other arguments of their calls, the latest last."""
        self._next_cursor = _FIRST_CURSOR
        self._is_followed = False

    @classmethod
    def plan(cls, trial: History, others: Sequence[History]) -> Iterator[Planned]:
        firsts: dict[str, Call] = {}
        mistaken = _mistakes([trial, *others])
        for call in (call for call in _listings(trial) if call.name not in mistaken):
            if _can_split(_reply(call), call.tool, call.arguments):
                firsts.setdefault(call.name, call)
        calls = [call for one in (trial, *others) for call in _listings(one)]
        sure = {call.name for call in calls if _has_cursor_field(_reply(call), call.tool)}
        for name, call in firsts.items():
            yield cls.on(call) if name in sure else cls.on(call, cursor_unseen=True)

    @classmethod
    def mistakes(cls, trials: Sequence[History]) -> list[str]:
        return list(_mistakes(trials).values())

    def serves(self, tool: ToolInfo, arguments: dict[str, Any]) -> bool:
        return self._continued(tool, arguments) is not None

    async def around_call(self, call: HeldCall) -> None:
        tool, arguments = call.tool, call.arguments
        if listing := self._continued(tool, arguments):
            cursor, self._is_followed = _cursor(tool, arguments), True
            await call.answer_with(listing.served.setdefault(cursor, listing.page_at(cursor)))
        elif tool.name != self.fault.tool or call.ordinal < self.fault.call or call.is_struck:
            await call.proceed()
        elif _can_split(reply := await call.run(), tool, arguments):
            call.show(self.fault, self._first_page(reply, tool, arguments), truthful=True)

    def doubt(self) -> str | None:
        """An agent cannot be blamed for missing a field that the tool may never send."""
        missed = self._listings and not self._is_followed
        unseen = self.stage.spec.given.get("cursor_unseen")
        return _UNSEEN.format(self.fault.tool) if missed and unseen else None

    def _continued(self, tool: ToolInfo, arguments: dict[str, Any]) -> _Listing | None:
        """The listing whose page this call asks for. A cursor may come without the query."""
        if tool.name != self.fault.tool:
            return None
        cursor, same = _cursor(tool, arguments), self._listings.get(_query(tool, arguments))
        shown = (one for one in reversed(self._listings.values()) if cursor in one.pages)
        listing = same if same and same.is_counted else next(shown, same)
        return listing if listing and listing.page_at(cursor) is not None else None

    def _first_page(self, reply: Any, tool: ToolInfo, arguments: dict[str, Any]) -> Any:
        """One item, one more, and the rest, so that a page's number and its offset rise alike."""
        items, start = _items(reply, tool), _start(tool, arguments)
        parts = [part for part in (items[:1], items[1:2], items[2:]) if part]
        if is_counted := _is_counted(tool, arguments):
            first = 2 if start is None else start + 1
        else:
            first, self._next_cursor = self._next_cursor, self._next_cursor + 2
        is_number = _takes_a_number(tool) or type(_given(tool, arguments)) is int
        cursors = [at if is_number else str(at) for at in range(first, first + len(parts) - 1)]
        around = zip(parts, [None, *cursors], [*cursors, None], strict=True)
        page, *rest = (_page(reply, tool, *one) for one in around)
        pages = dict(zip(map(str, cursors), rest, strict=True))
        self._listings.pop(query := _query(tool, arguments), None)
        self._listings[query] = _Listing(start, is_counted, _is_last(reply, tool), pages)
        return page


def _page(reply: Any, tool: ToolInfo, items: list[Any], own: object, following: object) -> Any:
    """With no cursor `following`, it ends as the true reply does."""
    assert tool.paging
    data, paging = copy.deepcopy(structured(reply)), tool.paging
    _put(data, paging["items"], items)
    beside = ".".join([*paging["next"].split(".")[:-1], paging["cursor_arg"]])
    for echo in {paging["cursor_arg"], beside} - {paging["next"]}:
        if own is not None and type(_at(data, echo)) is int:
            _put(data, echo, int(str(own)))
    if following is not None:
        _put(data, paging["next"], following)
        if isinstance(_at(data, more := paging.get("more", "has_more")), bool):
            _put(data, more, True)
    return json.dumps(data, ensure_ascii=False) if isinstance(reply, str) else data


def _can_split(reply: Any, tool: ToolInfo, arguments: Mapping[str, Any]) -> bool:
    """Numbered pages leave room for more only after the last."""
    if len(_items(reply, tool)) < 2 or not _is_counted(tool, arguments):
        return len(_items(reply, tool)) > 1
    # A field that holds the last page's number may count the pages, and would then be untrue.
    echo, last = (tool.paging or {})["cursor_arg"], _start(tool, arguments) or 1
    numbers = (v for way, v in _fields(structured(reply)) if type(v) is int and way[-1] != echo)
    return _is_last(reply, tool) and last not in numbers


def _is_last(reply: Any, tool: ToolInfo) -> bool:
    data, paging = structured(reply), tool.paging or {}
    return _at(data, paging.get("more", "has_more")) is False or not _at(data, paging["next"])


def _has_cursor_field(reply: Any, tool: ToolInfo) -> bool:
    return any(".".join(way) == (tool.paging or {})["next"] for way, _ in _fields(reply))


def _listings(trial: History) -> Iterator[Call]:
    return (c for c in trial.calls if c.tool.paging and can_hold(c) and c.succeeded and not c.wrote)


def _reply(call: Call) -> Any:
    return structured(body_of(call.result) if call.tool.service else call.result)


def _mistakes(trials: Iterable[History]) -> dict[str, str]:
    """By tool. Its `paging` is right if it fits any of its replies."""
    calls: dict[str, list[Call]] = {}
    for call in (call for trial in trials for call in _listings(trial)):
        calls.setdefault(call.name, []).append(call)
    found = {name: _mistake(some[0].tool, list(map(_reply, some))) for name, some in calls.items()}
    return {name: f"agent.tools: {name}.paging.{text}" for name, text in found.items() if text}


def _mistake(tool: ToolInfo, replies: list[Any]) -> str:
    paging, reply = tool.paging or {}, replies[0]
    if not (lists := [one for one in replies if isinstance(_at(one, paging["items"]), list)]):
        has = f"has {', '.join(map(str, reply))}" if isinstance(reply, dict) else "is no mapping"
        return f"items: its reply has no list at `{paging['items']}`. It {has}."
    if mistake := _misplaced_cursor(lists, paging["next"]):
        return f"next: its reply has no `{paging['next']}`. {mistake}"
    names = tool.argument_names
    if names and not tool.service and paging["cursor_arg"] not in names:
        return f"cursor_arg: it has no such argument. It has {', '.join(names)}."
    return ""


def _misplaced_cursor(replies: list[Any], path: str) -> str:
    """The last page may leave its cursor out, but then it has no field that could be one."""
    fields = {".".join(way): value for reply in replies for way, value in _fields(reply)}
    if path in fields:
        return ""
    for name, value in fields.items():
        if path.startswith(f"{name}.") and value is not None and not isinstance(value, dict):
            return f"`{name}` is no mapping."
    others = {n: v for n, v in fields.items() if not f"{path}.".startswith(f"{n}.")}
    names = {n.rpartition(".")[2]: n for n, v in others.items() if not isinstance(v, (dict, list))}
    alike = [names[name] for name in get_close_matches(path.rpartition(".")[2], names, n=1)]
    likely = alike or [name for name, value in others.items() if value in (None, "")]
    return f"Did you mean `{likely[0]}`?" if likely else ""


def _fields(data: Any, way: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in data.items() if isinstance(data, dict) else ():
        yield (*way, str(key)), value
        yield from _fields(value, (*way, str(key)))


def _items(reply: Any, tool: ToolInfo) -> list[Any]:
    found = _at(structured(reply), tool.paging["items"]) if tool.paging else None
    return found if isinstance(found, list) else []


def _cursor(tool: ToolInfo, arguments: Mapping[str, Any]) -> str:
    return str(_given(tool, arguments))


def _given(tool: ToolInfo, arguments: Mapping[str, Any]) -> Any:
    return arguments.get((tool.paging or {})["cursor_arg"], _schema(tool).get("default"))


def _query(tool: ToolInfo, arguments: Mapping[str, Any]) -> str:
    return str(canonical({**arguments, (tool.paging or {})["cursor_arg"]: None}))


def _start(tool: ToolInfo, arguments: Mapping[str, Any]) -> int | None:
    return int(cursor) if (cursor := _cursor(tool, arguments)).isdecimal() else None


def _is_counted(tool: ToolInfo, arguments: Mapping[str, Any]) -> bool:
    return _takes_a_number(tool) or _start(tool, arguments) is not None


def _takes_a_number(tool: ToolInfo) -> bool:
    return any(one.get("type") == "integer" for one in _schema(tool).get("anyOf", [_schema(tool)]))


def _schema(tool: ToolInfo) -> Any:
    return tool.parameters.get("properties", {}).get((tool.paging or {})["cursor_arg"], {})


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
