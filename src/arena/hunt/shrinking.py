"""Making a failing case smaller for as long as the same check fails."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher

from arena.faults.registry import disruption_in
from arena.hunt.case_runner import CaseRunner, failing, with_users_words
from arena.hunt.sites import sites_of
from arena.models.results.outcome import Outcome
from arena.models.trials.history import History
from arena.models.trials.trial import MESSAGE, Case, Fault
from arena.tracks.context import clean_case
from arena.tracks.fault_cases import under

# With an earlier turn gone, even a perfect agent could fail these.
_NEED_EVERY_TURN = ("wrong_answer", "wrong_calls", "wrong_changes")


def without_faults(case: Case) -> Case:
    """Undoes all of `under`, so that it equals the clean case that has been played."""
    return replace(case, faults=(), text_tools=(), given="")


def size(case: Case) -> tuple[int, int, int]:
    return len(case.faults), sum(fault.lasting for fault in case.faults), len(case.prompts)


def shrink(case_runner: CaseRunner, outcome: Outcome, check: str, tries: int) -> Iterator[Outcome]:
    """Yields ever smaller failures. A case is given up after it has passed `tries` times."""
    while smaller := _smaller_failure(case_runner, case_runner.history(outcome), check, tries):
        yield (outcome := smaller)


def _smaller_failure(
    case_runner: CaseRunner, history: History, check: str, tries: int
) -> Outcome | None:
    for case in _smaller_cases(case_runner, history, check):
        for times in dict.fromkeys((1, min(tries, 4), tries)):
            found = failing(case_runner.repeated(case, times), check)
            if struck := [outcome for outcome in found if outcome.fired or not case.faults]:
                return struck[0]
    return None


def _smaller_cases(case_runner: CaseRunner, history: History, check: str) -> Iterator[Case]:
    case = with_users_words(history)
    for faults in dict.fromkeys(_fewer_faults(case.faults, tuple(history.fired))):
        if faults and faults != case.faults:
            yield replace(case, faults=faults, given=case.given * bool(disruption_in(faults)))
    for shorter in (*_fewer_turns(history, check), *_less_noise(history)):
        if not case.faults:
            yield shorter
            continue
        # The faults are to blame only if the agent can do the shorter case without them.
        clean, _ = case_runner.repeated(without_faults(shorter), 2)
        if clean.status != "fail":
            yield replace(
                under(case_runner.history(clean), *shorter.faults),
                audited=case.audited,
                given=case.given,
            )


def _fewer_faults(
    faults: tuple[Fault, ...], fired: tuple[Fault, ...]
) -> Iterator[tuple[Fault, ...]]:
    yield tuple(fault for fault in faults if fault in fired)
    for place, dropped in enumerate(faults):
        before, after = faults[:place], faults[place + 1 :]
        yield before + after
        # With that fault gone, so is its retry, and the tool's later calls come one sooner.
        yield before + tuple(_sooner(f, int(f.tool == dropped.tool)) for f in after)
        yield before + tuple(replace(f, call=1) for f in after[:1]) + after[1:]
    for place, first in enumerate(faults):
        before, after = faults[:place], faults[place + 1 :]
        others = tuple(fault for fault in after if fault.tool != first.tool)
        if disruption_in([first]):
            continue  # None has a lasting form.
        if first.lasting:
            yield (*before, replace(first, lasting=False), *after)
        elif others != after:
            yield (*before, replace(first, lasting=True), *others)
    for place, fault in enumerate(faults):
        if all(other.tool != fault.tool for other in faults[:place]):
            yield (*faults[:place], replace(fault, call=1), *faults[place + 1 :])


def _sooner(fault: Fault, calls: int) -> Fault:
    return replace(fault, call=max(1, fault.call - calls))


def _fewer_turns(history: History, check: str) -> Iterator[Case]:
    case, count = history.case, len(history.case.prompts)
    sites = sites_of(history)
    struck = {(s.tool, s.call): s.turn for s in sites}
    struck |= {(MESSAGE, turn + 1): turn for turn in range(count)}
    for gone in _stretches(count):
        needed = (0, count - 1) if case.planted else ()
        if not case.faults and check in _NEED_EVERY_TURN and gone.stop < count:
            continue
        if any(turn in gone for turn in needed):
            continue
        faults = []
        for fault in case.faults:
            turn = struck.get((fault.tool, fault.call), count)
            earlier = Counter(s.tool for s in sites if s.turn in gone and s.turn < turn)
            earlier[MESSAGE] = sum(one < turn for one in gone)
            faults += [] if turn in gone else [_sooner(fault, earlier[fault.tool])]
        if faults or not case.faults:
            yield replace(_keeping(case, gone), faults=tuple(faults))


def _stretches(count: int) -> Iterator[range]:
    """Halves, then quarters, down to single turns, the later ones first."""
    length = count // 2
    while length:
        for stop in range(count, 0, -length):
            yield range(max(0, stop - length), stop)
        length //= 2


def _keeping(case: Case, gone: range) -> Case:
    kept = [place for place in range(len(case.prompts)) if place not in gone]
    places = case.kept_turns or range(len(case.prompts))
    return replace(
        case,
        prompts=tuple(case.prompts[place] for place in kept),
        kept_turns=() if case.planted else tuple(places[place] for place in kept),
    )


def _less_noise(history: History) -> Iterator[Case]:
    """The task's own words, and then each change to them undone in turn."""
    case = with_users_words(history)
    if case.variant is None or case.on_turns:
        return
    [plain], [noisy] = clean_case(history.task).prompts, case.prompts
    yield replace(case, prompts=(plain,), variant=None)
    words, changed = re.split(r"(\s+)", plain), re.split(r"(\s+)", noisy)
    for tag, start, stop, at, to in SequenceMatcher(None, words, changed, False).get_opcodes():
        undone = "".join([*changed[:at], *words[start:stop], *changed[to:]])
        if tag != "equal" and undone != plain:
            yield replace(case, prompts=(undone,))
