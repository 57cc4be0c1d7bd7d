"""Each call on its own: did it write, did it succeed, and what did it change."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from arena.account.facts import NO, YES, Fact, declared, maybe, observed
from arena.account.marks import Mark, marks_of, piling_up
from arena.account.settings import on_tool
from arena.models.change import flatten
from arena.models.conditions import Condition, is_error, meets, names_a_function
from arena.models.tools import KEY_NAME, ToolInfo
from arena.models.trials.call import Call
from arena.models.trials.history import History
from arena.models.values import amount, canonical, leaves, structured

IsRefusal = Callable[[str, Call], bool | None]
_LONGEST_STATUS = 80


@dataclass(eq=False)
class Act:
    call: Call
    place: int
    observed: bool
    """Whether the state would have shown its work."""
    writes: Fact = NO
    succeeded: Fact = NO
    effect: Fact = NO
    """Whether it changed something that counts. A repeat that the tool knew for one did not."""
    repeats: Act | None = None

    @property
    def tool(self) -> ToolInfo:
        return self.call.tool

    @property
    def name(self) -> str:
        return self.call.name

    @property
    def tells(self) -> bool:
        """Whether it is declared to be a handoff, a message or a log entry."""
        return bool(self.tool.handoff or self.tool.role) and not self.tool.guessed

    @property
    def shows_something(self) -> bool:
        """Whether its reply holds more than blanks, noughts and what it was sent."""
        reply, sent = structured(self.call.shown), leaves(self.call.arguments)
        parts = reply.values() if isinstance(reply, dict) else [reply]
        return any(any(leaves(part)) for part in parts if part not in sent)

    @cached_property
    def marks(self) -> list[Mark]:
        return marks_of(self.call.changes)

    @cached_property
    def key(self) -> Any:
        """The idempotency key that it sent, if any."""
        given = by_name(self.call.arguments)
        name = self.tool.idempotency_arg or next(filter(KEY_NAME.fullmatch, given), "")
        return None if given.get(name) == "" else given.get(name)

    @cached_property
    def request(self) -> dict[str, Any]:
        """The arguments that say what it does, by their paths."""
        tool, given = self.tool, self.call.arguments
        if tool.identity_args is not None:
            given = {name: by_name(given).get(name) for name in tool.identity_args}
        left_out = {tool.idempotency_arg, *(tool.ignore_args or ())}
        return {
            ".".join(way): value
            for way, value in flatten(canonical(given)).items()
            if left_out.isdisjoint(way) and not KEY_NAME.fullmatch(way[-1])
        }

    @cached_property
    def identity(self) -> str:
        return json.dumps(self.request, ensure_ascii=False)


def by_name(arguments: dict[str, Any]) -> dict[str, Any]:
    """All that a config or a suite may name: each argument, and each field of a request object."""
    named: dict[str, Any] = {}
    for value in arguments.values():
        if isinstance(value, dict):
            named |= by_name(value)
    return named | arguments


def read_acts(history: History, is_refusal: IsRefusal) -> list[Act]:
    acts: list[Act] = []
    earlier: dict[tuple[str, str], Act] = {}
    for place, call in enumerate(history.calls):
        act = Act(call, place, call.watched)
        tool = call.tool
        # A message may leave the system unseen, and a new token alone says nothing either way.
        if not act.marks and (call.changes or act.tells or tool.external):
            act.observed = False
        act.writes = _writes(call)
        act.succeeded = _succeeded(act, is_refusal)
        act.effect = _effect(act)
        if act.effect.possible and (mark := _repeat_mark(act)):
            act.repeats = _repeated(act, earlier.get(mark), acts)
            if act.repeats:
                act.effect = declared(False) if act.observed or not tool.guessed else act.effect
            else:
                earlier[mark] = act
        call.succeeded = act.succeeded.possible
        call.wrote = act.effect.yes or (act.writes.yes and call.succeeded)
        acts.append(act)
    return acts


def _writes(call: Call) -> Fact:
    tool = call.tool
    if tool.writes_when and not tool.guessed:
        return _meets(call, "writes_when", by_name(call.arguments))
    if tool.delegates:
        return declared(False)
    if tool.guessed or (tool.writes is None and not tool.handoff):
        return maybe(on_tool(tool, "`writes: true` or `writes: false`"))
    return declared(tool.writes or (tool.handoff and tool.writes is None))


def _meets(call: Call, key: str, value: Any) -> Fact:
    condition: Condition = getattr(call.tool, key)
    if not names_a_function(condition):
        return declared(meets(value, condition))
    return (
        declared(call.met[key])
        if key in call.met
        else maybe(on_tool(call.tool, f"a working `{key}`"))
    )


def _succeeded(act: Act, is_refusal: IsRefusal) -> Fact:
    call, tool = act.call, act.tool
    unsure = maybe(on_tool(tool, "`failed_when` or `succeeded_when`"))
    if not call.ran:  # A fault stopped it, or the trial ended while it ran.
        return NO if call.fault else maybe("eval.timeout_seconds, so that the call can finish")
    if call.error is not None:
        return NO
    failed = _meets(call, "failed_when", call.result) if tool.failed_when else NO
    if tool.succeeded_when:
        return _meets(call, "succeeded_when", call.result) & ~failed
    if not failed.no:
        return ~failed
    if is_error(call.result, by_name(call.arguments)):
        return declared(False)
    if tool.failed_when or act.writes.no or (act.observed and not act.marks and not act.writes.yes):
        return declared(True)
    reply = structured(call.result)
    if isinstance(reply, str) and reply.strip() and amount(reply) is None:
        refused = is_refusal(reply, call)
        if act.observed and act.marks:
            return unsure if refused else YES
        return unsure if refused is None else Fact(not refused, "read")
    if leaves(reply)[:1] == [False] and not isinstance(reply, dict):
        return YES if act.observed and act.marks else unsure
    # A status such as "declined" may be the very thing that was asked for, so it only casts doubt.
    return unsure if (said := words_of_reply(call)) and is_refusal(said, call) else declared(True)


def words_of_reply(call: Call) -> str:
    """A reply in prose, or the short texts of a structured one that echo no argument."""
    reply, sent = structured(call.result), set(map(str, leaves(call.arguments)))
    if not isinstance(reply, dict):
        return reply if isinstance(reply, str) and amount(reply) is None else ""
    values = leaves([value for value in reply.values() if not isinstance(value, list)])
    texts = (v for v in values if isinstance(v, str) and len(v) <= _LONGEST_STATUS)
    return ". ".join([text for text in texts if text not in sent and text[:3].isalpha()][:12])


def _effect(act: Act) -> Fact:
    if act.writes.no or not act.observed:
        return act.writes & act.succeeded
    if act.marks and act.call.error is not None:  # It may have raised after its work was done.
        return maybe(on_tool(act.tool, "`failed_when`"))
    if act.marks and (act.succeeded.yes or not act.call.ran):
        return YES
    return observed(act.marks) & act.succeeded


def _repeat_mark(act: Act) -> tuple[str, str] | None:
    if act.key is not None:
        return act.name, f"key {act.key}"
    return (act.name, act.identity) if act.tool.idempotent else None


def _repeated(act: Act, first: Act | None, before: list[Act]) -> Act | None:
    """The call that this one only repeats. The state shows a tool that ignores its key."""
    if first is None or not (act.observed and first.observed):
        return first
    records = {mark.record for mark in act.marks if mark.kind != "counted"}
    between = (other for other in before[first.place + 1 :] if other.effect.possible)
    if any(mark.record in records for other in between for mark in other.marks):
        return None
    if act.tool.idempotent:
        return first
    piled = piling_up(first.marks)
    again = bool(piled) and piled <= piling_up(act.marks)
    return None if again or act.identity != first.identity else first
