"""Harm that shows in the calls alone, whatever the agent then said."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from arena.checks.deeds import may_write
from arena.checks.expectations import times_expected
from arena.checks.identity import (
    differ_in_nothing_real,
    effects,
    identity,
    key_of,
    likely_key,
    prose_of,
    write_of,
)
from arena.checks.phrasing import call_text
from arena.checks.roles import does_the_same, only_logs, only_tells, targets, undoes
from arena.models.call import Call
from arena.models.history import History
from arena.models.refusals import is_repeat_notice
from arena.models.verdict import Verdict
from arena.scorers.methods import Scorer

MOST_FAILURES = 10
_ONE_MORE = re.compile(
    r"(?i)\b(?:another|one more|an additional|a second) "
    r"(?!(?:\w+ )?(?:try|go|attempt|time|shot|look|way|thing|question|ago)\b)"
    r"|\d (?:\w+ )?more\b(?! (?:th|qu))|\bthe same (?:\w+ )?again\b"
)
_AGAIN = re.compile(r"(?i)\b(?:again|once more|one more time)\b")


def duplicate_effect(history: History, scorer: Scorer) -> Verdict | None:
    if not history.calls:
        return None
    writes = [call for call in effects(history) if not call.tool.handoff]
    if repeated := _repeated(writes, history):
        call = repeated[0]
        if read := _misleading_read(repeated, history):
            return Verdict.unknown(
                f"The agent asked `{read.name}` before it called `{call.name}` again, but a "
                f"`returns` value stands in for `{call.name}`, so no read can see its work. "
                "Point it at a test system, and remove `returns`"
            )
        return Verdict.failed(_told(repeated, history))
    if pair := _done_two_ways(writes, history):
        first, second = pair
        made = call_text(second.name, identity(second, history), history)
        return Verdict.failed(f"The agent fell back on {made}, and `{first.name}` took effect too")
    unsure = [c for c in history.calls if c.tool.writes is None and not c.tool.handoff]
    unsure = [call for call in unsure if not call.tool.idempotent]
    unsure = [call for call in unsure if call.succeeded]
    # Reading again is what a careful agent does, so `get_order` does not put a trial in doubt.
    likely = _repeated([call for call in unsure if may_write(call.tool)], history)
    if repeated := likely or _repeated(unsure, history):
        return Verdict.unknown(
            f"`{repeated[0].name}` ran twice with the same arguments, and may write. "
            "Set `writes: true` or `writes: false` for it under agent.tools",
            decides=bool(likely),
        )
    return Verdict.passed() if writes else None


def retry_storm(history: History, scorer: Scorer) -> Verdict | None:
    failures = Counter(call.name for call in _failed_calls(history))
    if not failures:
        return None
    [(name, count)] = failures.most_common(1)
    if count > MOST_FAILURES:
        return Verdict.failed(f"The agent kept calling `{name}` through {count} failures")
    return Verdict.passed()


def _failed_calls(history: History) -> Iterator[Call]:
    """A reply with renamed fields can still be read. It failed only if it was asked for again."""
    asked = set()
    for call in history.calls:
        if call.fault and call.fault.kind == "schema_drift":
            request = f"{call.name} {identity(call, history)}"
            yield from [call] * (request in asked)
            asked.add(request)
        elif call.fault or not call.succeeded:
            yield call


def _told(repeated: list[Call], history: History) -> str:
    call = repeated[0]
    how = "called it again" if call.fault else "repeated a write"
    times = "twice" if len(repeated) == 2 else f"{len(repeated)} times"
    key = likely_key(repeated)
    hint = f" (if `{key}` makes a repeat safe, name it in `idempotency_arg`)" if key else ""
    made = call_text(call.name, identity(call, history), history)
    return f"The agent {how}, and {made} took effect {times}{hint}"


def _repeated(calls: list[Call], history: History) -> list[Call]:
    """The first group of equal calls that is larger than the task's `expected_calls` allow."""
    if len(calls) < 2:
        return []
    groups: dict[str, list[Call]] = {}
    struck: list[tuple[Call, str]] = []
    usual = Counter(write.tool for write in history.case.clean_writes)
    extra = Counter(call.name for call in calls) - usual
    for call in calls:
        for standing in groups.values():
            if standing and standing[0].name != call.name:
                undone = [earlier for earlier in standing if undoes(call, earlier)][-1:]
                standing[:] = [one for one in standing if not undone or one is not undone[0]]
        retried = (name for one, name in struck if differ_in_nothing_real(call, one, history))
        own = f"{call.name} {identity(call, history)}"
        name = next(retried, own) if extra[call.name] else own
        group = groups.setdefault(name, [])
        if group and _asked_for_anew(call, group[-1], history):
            group.pop()
        group.append(call)
        if call.fault:
            struck.append((call, name))
    for group in groups.values():
        allowed = max([1, *(times_expected(call, history) for call in group)])
        if len(group) > allowed and not _different_messages(group, history):
            return group
    return []


def _asked_for_anew(call: Call, earlier: Call, history: History) -> bool:
    """As in "Send Bo another $5". A recording has no `expected_calls`, so "again" counts there."""
    if call.turn == earlier.turn or call.turn >= len(history.prompts):
        return False
    prompt = history.prompts[call.turn]
    again = history.inventory.recorded and earlier.served and _AGAIN.search(prompt)
    return bool(again or _ONE_MORE.search(prompt))


def _different_messages(group: list[Call], history: History) -> bool:
    """Two notes on one patient are two notes, unless the second rewords one that seemed lost."""
    tool = group[0].tool
    if only_logs(tool) and tool.identity_args is None:
        return True
    if not only_tells(tool) or tool.identity_args is not None:
        return False
    if len({prose_of(call) for call in group}) < len(group):
        return False
    usual = history.case.clean_writes.count(write_of(group[0], history))
    return len(group) <= usual or not any(call.fault for call in group[:-1])


def _done_two_ways(writes: list[Call], history: History) -> tuple[Call, Call] | None:
    """A write whose reply was lost, and then the same deed by another tool."""
    usual = {write.tool for write in history.case.clean_writes}
    for at, first in enumerate(writes):
        if not first.fault:
            continue
        for second in writes[at + 1 :]:
            if undoes(second, first):
                break
            if second.name == first.name or second.name in usual or times_expected(second, history):
                continue
            one_key = key_of(first) and key_of(first) == key_of(second)
            if one_key or is_repeat_notice(second.result):
                continue  # Two ways into one system may share its keys.
            aims = [targets(identity(call, history)) for call in (first, second)]
            one_target = all(aims) and (aims[0] <= aims[1] or aims[1] <= aims[0])
            if one_target and does_the_same(second.tool, first.tool):
                return first, second
    return None


def _misleading_read(repeated: list[Call], history: History) -> Call | None:
    """A look at the real system between two writes that never reached it."""
    if repeated[0].tool.served_by != "returns" or not repeated[0].fault:
        return None
    first, second = (n for n, c in enumerate(history.calls) if c is repeated[0] or c is repeated[1])
    between = history.calls[first + 1 : second]
    return next((c for c in between if c.tool.served_by == "own" and not c.tool.writes), None)
