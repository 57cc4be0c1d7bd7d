"""Where a hunt tries a disruption: on a clean trial, and on the agent's way out of one fault."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from arena.account.account import account_by_rules
from arena.faults.disruption import Disruption
from arena.faults.registry import disruption_in, type_of
from arena.hunt.sites import Site
from arena.models.trials.history import History
from arena.models.trials.trial import MESSAGE, Case, Fault
from arena.tracks.fault_cases import disrupted, others_for

_TRIED_BEFORE, _AFTER_A_FAULT = 4, 3


class Disruptions:
    def __init__(self, kinds: Sequence[type[Disruption]]) -> None:
        self._kinds = kinds
        self._clean: list[History] = []
        self._planned = 0
        self._tried: set[tuple[Fault, ...]] = set()

    def meet(self, clean: History) -> None:
        if self._kinds and clean.finished:
            self._clean.append(account_by_rules(clean).as_played)

    def of_clean_trials(self) -> Iterator[tuple[Case, int]]:
        """The cases of those that are new, with their ranks. An overlap needs them all known."""
        start, self._planned = self._planned, len(self._clean)
        for place, clean in enumerate(self._clean[start:], start):
            for kind in self._kinds:
                for planned in kind.plan(clean, others_for(place, self._clean)):
                    is_news = self._is_new((planned.fault,))
                    rank = _rank(planned.fault, clean) + _TRIED_BEFORE * (not is_news)
                    yield disrupted(clean, planned), rank

    def after_a_fault(self, history: History, sites: list[Site]) -> Iterator[tuple[Case, int]]:
        """Each pair is tried on one task only, and after a fault that stands for its kind."""
        first, *more = faults = history.case.faults
        if (
            not self._kinds
            or more
            or first.lasting
            or disruption_in(faults)
            or not type_of(first.kind).typical
        ):
            return
        calls = [(site.tool, site.call) for site in sites]
        later = calls[calls.index((first.tool, first.call)) + 1 :]
        turn = sites[calls.index((first.tool, first.call))].turn
        for kind in self._kinds if history.finished else ():
            for planned in kind.plan(history, ()):
                fault = planned.fault
                follows = (fault.tool, fault.call) in (*later, (MESSAGE, turn + 1))
                if follows and self._is_new((first, fault)):
                    yield disrupted(history, planned), _rank(fault, history) + _AFTER_A_FAULT

    def not_tried(self) -> list[str]:
        tried = {fault.kind for faults in self._tried for fault in faults}
        return [
            f"`{kind.name}` was not tried. {kind.why_not(self._clean)}"
            for kind in self._kinds
            if kind.name not in tried
        ]

    def _is_new(self, faults: tuple[Fault, ...]) -> bool:
        is_new = faults not in self._tried
        self._tried.add(faults)
        return is_new


def _rank(fault: Fault, history: History) -> int:
    on_a_read = fault.tool in history.tools and history.tools[fault.tool].only_reads
    return type_of(fault.kind).ranks[on_a_read]
