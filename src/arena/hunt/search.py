"""Which schedule of faults to try next.

A schedule grows by one fault at a time, always on a call that came after its last fault. So every
fault strikes a call that was really made, and no schedule is tried in two orders. Each fault adds
to a schedule's rank, and the lowest rank goes first.
"""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

from arena.faults.base import ModelFault, ToolFault
from arena.faults.disruption import Disruption
from arena.faults.registry import disruption_in, types_of
from arena.hunt.disruptions import Disruptions
from arena.hunt.sites import Site, calls_after, shape_of, sites_of
from arena.models.trials.history import History
from arena.models.trials.trial import MODEL, Case, Fault
from arena.tracks.fault_cases import under

CALLS_OF_A_TOOL = 12
"""Of a tool that a clean trial calls more often, these first calls and the last are struck."""
_MOST_FAULTS = 3
_RECOVERY_CALLS, _LATER_WRITES, _LATER_READS = 4, 6, 2
_MOST_MISSES = 3
_WAVE = 64

# What the place of a fault adds.
_FIRST_ON_A_READ, _TOOL_SEEN = 3, 4
_NEW_CALL, _LASTING, _THIRD, _RETRY, _ORDINARY_CALL, _FAMILIAR = 1, 1, 2, 3, 6, 8


@dataclass(frozen=True, slots=True, order=True)
class Move:
    rank: int
    number: int
    case: Case = field(compare=False)
    repeat: int = 0


_Root = tuple[str, bool]


class Search:
    def __init__(
        self,
        kinds: Collection[str] | None,
        repeats: int | None,
        disruptions: Sequence[type[Disruption]] = (),
    ) -> None:
        self.skipped = 0
        self.passed_over: set[str] = set()
        """The tools that were called too often for every call to be struck."""
        self.varies = False
        """Whether the agent has been seen to act differently on the same case."""
        self._chosen, self.disruptions = kinds, Disruptions(disruptions)
        self._types = sorted(
            [*types_of(ToolFault, kinds), *types_of(ModelFault, kinds)],
            key=lambda kind: (kind.ranks, kind.name),
        )
        self._kinds = frozenset(kind.name for kind in self._types)
        self._repeats = repeats or 1
        self._queue: list[Move] = []
        self._planned: set[tuple[_Root, tuple[Fault, ...]]] = set()
        self._played: dict[int, Move] = {}
        """The last try of each case."""
        self._failed: set[int] = set()
        self._clean: dict[_Root, list[Site]] = {}
        self._shapes: dict[int, set[object]] = {}
        self._reactions: set[object] = set()
        self._tools_seen: dict[str, _Root] = {}

    @property
    def waiting(self) -> list[Move]:
        return self._queue

    def start(self, cases: Iterable[Case]) -> None:
        for case in cases:
            self._plan(case, -1)
            # A second clean trial shows which values are new each time.
            self.put_back([Move(-1, len(self._planned), case, repeat=1)])

    def next_wave(self) -> list[Move]:
        """The moves of the lowest rank. They do not depend on how many are played at once."""
        for case, rank in self.disruptions.of_clean_trials():
            self._plan(case, rank)
        if not self._queue:
            self._plan_repeats()
        wave = [heapq.heappop(self._queue)] if self._queue else []
        while self._queue and len(wave) < _WAVE and self._queue[0].rank == wave[0].rank:
            wave.append(heapq.heappop(self._queue))
        return wave

    def put_back(self, moves: Iterable[Move]) -> None:
        for move in moves:
            heapq.heappush(self._queue, move)

    def learn(self, move: Move, history: History, *, failed: bool, harmed: bool) -> None:
        """Plan what this trial has opened up. After harm, more faults could only repeat it."""
        sites, faults = sites_of(history, self._chosen), move.case.faults
        shapes = self._shapes.setdefault(move.number, set())
        is_new = (shape := shape_of(sites)) not in shapes
        shapes.add(shape)
        self.varies |= len(shapes) > 1
        if failed:
            self._failed.add(move.number)
        self._played[move.number] = move
        if failed and faults and not history.fired and move.repeat < _MOST_MISSES:
            self.put_back([replace(move, repeat=move.repeat + 1)])  # It failed before its fault.
        if not is_new or harmed:
            return
        if not faults and not failed:
            self._first_faults(history, sites)
            self.disruptions.meet(history)
        elif faults and faults[-1] in history.fired:
            self._make_lasting(move, sites)
            self._more_faults(move, sites)
            for case, added in self.disruptions.after_a_fault(history, sites):
                self._plan(case, move.rank + added)

    def _first_faults(self, history: History, sites: list[Site]) -> None:
        root, case = _root(history.case), under(history)
        self._clean.setdefault(root, sites)
        last = Counter(site.tool for site in sites)
        for site in sites:
            if CALLS_OF_A_TOOL < site.call < last[site.tool]:
                self.passed_over.add(site.tool)
                continue
            # Another task's call of this tool, or a middle one of many, is less likely to be news.
            seen = self._tools_seen.setdefault(site.tool, root) != root
            seen = seen or 2 < site.call < last[site.tool]
            rank = _TOOL_SEEN * seen + _FIRST_ON_A_READ * (not site.writes)
            self._strike(case, rank, [site], self._kinds)

    def _make_lasting(self, move: Move, sites: list[Site]) -> None:
        *earlier, last = move.case.faults
        if disruption_in([last]):
            return
        if last.lasting or (last.tool == MODEL and last.kind != "model_server_error"):
            return
        called_again = any(site.tool == last.tool and site.call > last.call for site in sites)
        if not called_again or earlier[-1:] == [replace(last, call=last.call - 1)]:
            self.skipped += 1
        elif len(earlier) < _MOST_FAULTS - 1 or last.kind == "timeout":
            faults = (*earlier, replace(last, lasting=True))
            self._plan(replace(move.case, faults=faults), move.rank + _LASTING)

    def _more_faults(self, move: Move, sites: list[Site]) -> None:
        """The less the agent's reaction differs from one seen before, the fewer faults follow."""
        case, last = move.case, move.case.faults[-1]
        if len(case.faults) >= _MOST_FAULTS:
            return
        recovery, ordinary = calls_after(last, sites, self._clean[_root(case)])
        recovery = recovery[:_RECOVERY_CALLS]
        writes = [site for site in ordinary if site.writes][:_LATER_WRITES]
        reads = [site for site in ordinary if not site.writes][:_LATER_READS]
        story = tuple((fault.kind, fault.tool, fault.lasting) for fault in case.faults)
        # Seen on this call after another kind of fault, or after these faults on another call.
        here = self._is_known((_root(case), last.tool, last.call, shape_of(sites)))
        elsewhere = self._is_known((story, tuple(site.tool for site in recovery)))
        typical = {kind.name for kind in self._types if kind.typical} or self._kinds
        lost = {"lost_reply"} & self._kinds
        if disruption_in([last]):
            self._follow(move, _THIRD, sites, recovery * (not elsewhere), typical)
        elif len(case.faults) > 1:
            if not (here or elsewhere):
                self._follow(move, _THIRD, sites, recovery, typical)
        elif here and elsewhere:
            self._strike(case, move.rank + _FAMILIAR, [s for s in recovery if s.writes], lost)
        elif here:
            self._follow(move, _FAMILIAR, sites, recovery, typical | {last.kind})
            self._strike(case, move.rank + _FAMILIAR, writes, lost)
        else:
            self._follow(move, 0, sites, recovery, typical if elsewhere else self._kinds)
            self._strike(case, move.rank + _ORDINARY_CALL, writes + reads, typical | {last.kind})

    def _is_known(self, reaction: object) -> bool:
        known = reaction in self._reactions
        self._reactions.add(reaction)
        return known

    def _follow(
        self,
        move: Move,
        added: int,
        sites: list[Site],
        recovery: list[Site],
        kinds: Collection[str],
    ) -> None:
        """A new request runs code that no trial has tested. A plain retry mostly does not."""
        for site in recovery:
            retry = any(other.struck and other.request == site.request for other in sites)
            self._strike(
                move.case, move.rank + added + (_RETRY if retry else _NEW_CALL), [site], kinds
            )

    def _strike(self, case: Case, rank: int, sites: list[Site], kinds: Collection[str]) -> None:
        for site in sites:
            if any(fault.strikes(site.tool, site.call) for fault in case.faults):
                continue
            for one in self._types:
                kind, ranks = one.name, one.ranks
                if kind not in kinds or issubclass(one, ModelFault) != (site.tool == MODEL):
                    continue
                # A read that ran and then timed out looks like one that never ran.
                same = kind == "lost_reply" and site.only_reads and "timeout" in kinds
                if same or kind not in site.kinds:
                    self.skipped += 1
                    continue
                faults = (*case.faults, Fault(kind, site.tool, site.call))
                added = ranks[not site.writes or site.handoff]  # Nobody minds two handoffs.
                self._plan(replace(case, faults=faults), rank + added)

    def _plan(self, case: Case, rank: int) -> None:
        if (key := (_root(case), case.faults)) not in self._planned:
            self._planned.add(key)
            heapq.heappush(self._queue, Move(rank, len(self._planned), case))

    def _plan_repeats(self) -> None:
        for move in self._played.values():
            # A task that fails now and then is still searched, from a trial that passes.
            if move.number not in self._failed or not move.case.faults:
                again = range(move.repeat + 1, self._tries(move.case))
                self.put_back(replace(move, repeat=repeat) for repeat in again)

    def _tries(self, case: Case) -> int:
        """One pass proves little of a random agent, and only repeats show that it is one."""
        if len(case.faults) > 1:
            return 2 if self.varies and len(case.faults) == 2 else 1
        if not case.faults:
            return max(self._repeats, 5)
        if case.faults[0].kind == "lost_reply" and not case.faults[0].lasting:
            return max(self._repeats, 20 if self.varies else 10)
        return max(self._repeats, 6 if self.varies else 2)


def _root(case: Case) -> _Root:
    return case.task_id, case.on_turns
