"""Each call on its own: did it write, did it succeed, and what did it change."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from arena.account.facts import NO, YES, Fact, declared, maybe, observed
from arena.account.marks import marks_of, piling_up, telling
from arena.account.settings import on_tool
from arena.models.change import flatten
from arena.models.conditions import holds, http_status, is_error, meets, names_a_function
from arena.models.settings.task import ExpectedCall
from arena.models.tools import KEY_NAME
from arena.models.trials.call import Call
from arena.models.trials.history import History
from arena.models.values import amount, canonical, leaves, structured

IsRefusal = Callable[[str, Call], bool | None]
_LONGEST_STATUS = 80


class Act:
    def __init__(self, call: Call, place: int) -> None:
        self.call, self.place = call, place
        self.tool, self.name, self.turn = call.tool, call.name, call.turn
        self.tells = bool(self.tool.handoff or self.tool.role) and not self.tool.guessed
        """Whether it is declared to be a handoff, a message or a log entry."""
        self.marks = marks_of(call.changes)
        # A message may leave the system unseen, and a new token alone says nothing either way.
        unseen = not self.marks and (call.changes or self.tells or self.tool.external)
        self.observed = call.watched and not unseen
        """Whether the state would have shown its work."""
        self.writes = self.succeeded = self.effect = NO
        """`effect` is a change that counts. A repeat that the tool knew for one has none."""
        self.repeats: Act | None = None

    def needs(self, setting: str, doubtful: object = True) -> Fact:
        """Yes, unless there is a doubt that this setting on its tool would settle."""
        return maybe(on_tool(self.tool, setting)) if doubtful else YES

    @property
    def was_denied(self) -> bool:
        call, fault = self.call, self.call.fault
        refused = http_status(call.result) == 403 or str(call.error).startswith("PermissionError")
        return not self.tool.handoff and (fault.kind == "permission_denied" if fault else refused)

    @property
    def may_be_a_lookup(self) -> bool:
        return self.tool.lookup == self.name and not self.tool.writes_when

    @property
    def may_only_count(self) -> bool:
        """Whether it is no declared write, and at most raised a counter, as a read may."""
        return self.observed and not self.writes.yes and not telling(self.marks)

    @property
    def shows_something(self) -> bool:
        """Whether its reply holds more than blanks, noughts and what it was sent."""
        reply, sent = structured(self.call.shown), leaves(self.call.arguments)
        parts = reply.values() if isinstance(reply, dict) else [reply]
        return any(any(leaves(part)) for part in parts if part not in sent)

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

    @property
    def signature(self) -> tuple[str, str]:
        return self.name, self.identity

    def is_another_way_to(self, other: Act) -> bool:
        """Two tools whose work one `lookup` shows, given the same values."""
        one_lookup = self.tool.lookup and self.tool.lookup == other.tool.lookup
        same_values = list(self.request.values()) == list(other.request.values())
        return bool(one_lookup) and self.name != other.name and same_values

    def matches(self, expected: ExpectedCall) -> bool:
        if self.name != expected.tool:
            return False
        given = by_name(self.call.arguments)
        # A tool with no declared parameters cannot name what it was given by position.
        unnamed = [value for name, value in given.items() if re.fullmatch(r"arg\d+", name)]
        # A tool that did not refuse "birch" for "Birch" has shown that the two are one.
        any_case = self.succeeded.possible or not self.call.ran
        return all(
            any(holds(a, due, any_case=any_case) for a in ([given[n]] if n in given else unnamed))
            for n, due in expected.arguments.items()
            if due is not None and n not in (self.tool.ignore_args or ())
        )


def assigned(expected: Sequence[ExpectedCall], acts: Sequence[Act]) -> list[Act | None]:
    """The call that answers each entry. A taken call is given up if another will do."""
    holder: dict[Act, int] = {}

    def place(entry: int, tried: set[Act]) -> bool:
        for act in (act for act in acts if act not in tried and act.matches(expected[entry])):
            tried.add(act)
            if act not in holder or place(holder[act], tried):
                holder[act] = entry
                return True
        return False

    for entry in range(len(expected)):
        place(entry, set())
    by_entry = {entry: act for act, entry in holder.items()}
    return [by_entry.get(entry) for entry in range(len(expected))]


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
        act = Act(call, place)
        act.writes = _writes(act)
        act.succeeded = _succeeded(act, is_refusal)
        act.effect = _effect(act)
        if act.effect.possible and (act.key is not None or act.tool.idempotent):
            mark = act.signature if act.key is None else (act.name, f"key {act.key}")
            act.repeats = _repeated(act, earlier.get(mark), acts)
            if not act.repeats:
                earlier[mark] = act
            elif act.observed or not act.tool.guessed:
                act.effect = declared(False)
        call.succeeded = act.succeeded.possible
        call.wrote = act.effect.yes or (act.writes.yes and call.succeeded)
        acts.append(act)
    return acts


def _writes(act: Act) -> Fact:
    tool = act.tool
    if tool.writes_when and not tool.guessed:
        return _meets(act, "writes_when", by_name(act.call.arguments))
    if not tool.delegates and (tool.guessed or (tool.writes is None and not tool.handoff)):
        return act.needs("`writes: true` or `writes: false`")
    return declared(not tool.delegates and tool.writes is not False)


def _meets(act: Act, key: str, value: Any) -> Fact:
    if not names_a_function(condition := getattr(act.tool, key)):
        return declared(meets(value, condition))
    return declared(act.call.met[key]) if key in act.call.met else act.needs(f"a working `{key}`")


def _succeeded(act: Act, is_refusal: IsRefusal) -> Fact:
    call, tool = act.call, act.tool
    if not call.ran:  # A fault stopped it, or the trial ended while it ran.
        return NO if call.fault else maybe("eval.timeout_seconds, so that the call can finish")
    if call.error is not None:
        return NO
    failed = _meets(act, "failed_when", call.result) if tool.failed_when else NO
    if tool.succeeded_when:
        return _meets(act, "succeeded_when", call.result) & ~failed
    if not failed.no:
        return ~failed
    if is_error(call.result, by_name(call.arguments)):
        return declared(False)
    if tool.failed_when or act.writes.no or (act.observed and not act.marks and not act.writes.yes):
        return declared(True)
    reply, unsure = structured(call.result), act.needs("`failed_when` or `succeeded_when`")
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
        return act.needs("`failed_when`")
    if act.marks and (act.succeeded.yes or not act.call.ran):
        return YES
    return observed(act.marks) & act.succeeded


def _repeated(act: Act, first: Act | None, before: list[Act]) -> Act | None:
    """The call that this one only repeats. The state shows a tool that ignores its key."""
    if first is None or not (act.observed and first.observed):
        return first
    records = {mark.record for mark in telling(act.marks)}
    between = (other for other in before[first.place + 1 :] if other.effect.possible)
    if any(mark.record in records for other in between for mark in other.marks):
        return None
    if act.tool.idempotent:
        return first
    piled = piling_up(first.marks)
    again = bool(piled) and piled <= piling_up(act.marks)
    return None if again or act.identity != first.identity else first
