"""Comparing a run with its baseline while it is under way."""

from __future__ import annotations

from pathlib import Path

from arena.compare.pairing import (
    CaseKey,
    cases_of,
    counted,
    refuse_other_settings,
    shared_tasks,
    with_ids_of,
)
from arena.compare.verdict import compare_reports
from arena.models.results.comparison import Comparison
from arena.models.results.outcome import Outcome
from arena.models.results.report import ArenaReport
from arena.models.settings.config import ArenaConfig
from arena.models.trials.trial import BASELINE, Trial
from arena.reporter.read import find_report
from arena.session.resume import task_hashes
from arena.session.watch import Watch
from arena.stats.paired import ALPHA, DEFAULT_MARGIN
from arena.stats.sequential import SequentialTest
from arena.suites.loader import load_suite


class BaselineWatch(Watch):
    def __init__(
        self,
        config: ArenaConfig,
        baseline: ArenaReport | str | Path,
        *,
        margin: float = DEFAULT_MARGIN,
        stops_early: bool = True,
    ) -> None:
        """A baseline that cannot be compared is refused here, before any trial is paid for."""
        if not isinstance(baseline, ArenaReport):
            baseline = find_report(baseline, config.output.output_dir)
        refuse_other_settings(baseline.config.eval, config.eval)
        suite = load_suite(config.eval.task_suite, config.folder)
        hashes = task_hashes(suite)
        baseline = with_ids_of(baseline, hashes)
        cases = cases_of(baseline, shared_tasks(baseline.task_hashes, hashes))
        self._baseline, self._margin = baseline, margin
        self._counts = {key: counted(runs) for key, runs in cases.items()}
        self._alpha = ALPHA / len(config.eval.tracks)
        self._untested = {key.track for key in cases} - {BASELINE} if stops_early else set()
        self._due: dict[str, tuple[SequentialTest[CaseKey], int]] = {}

    def expect(self, trials: list[Trial]) -> None:
        """Each track gets one sequential test, on the first wave of its trials."""
        for track in self._untested & {trial.track for trial in trials}:
            self._untested.remove(track)
            own = [trial for trial in trials if trial.track == track]
            plan = [CaseKey(track, trial.case.task_id, trial.case.condition) for trial in own]
            test = SequentialTest(self._counts, plan, self._alpha)
            self._due.update({trial.id: (test, place) for place, trial in enumerate(own)})

    def record(self, outcome: Outcome) -> None:
        if self.settled or outcome.trial.id not in self._due:
            return
        test, place = self._due.pop(outcome.trial.id)
        test.record(place, None if outcome.status == "unknown" else outcome.status == "pass")
        if found := test.worse:
            self.settled = (
                f"The {outcome.trial.track} pass rate fell from {found.baseline:.0%} to "
                f"{found.baseline + found.difference:.0%} over its first {test.trials} trials, "
                "beyond chance, so no more were started."
            )

    def compare(self, report: ArenaReport) -> Comparison:
        comparison = compare_reports(self._baseline, report, margin=self._margin)
        if report.run_id == self._baseline.run_id:
            comparison.verdict = "inconclusive"
            comparison.summary = (
                "The baseline is the run that was resumed, so nothing was compared. Name an "
                "earlier run by its id or its JSON report."
            )
        # A run that finished all the same has more evidence than the look had.
        if self.settled and report.stopped and comparison.verdict != "worse":
            comparison.verdict, comparison.summary = "worse", self.settled
        return comparison
