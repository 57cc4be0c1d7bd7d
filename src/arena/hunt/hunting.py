"""A hunt from start to end."""

from __future__ import annotations

import contextlib
import threading

from arena.config import ConfigSource, load_config
from arena.errors import StoreError
from arena.faults.disruption import Disruption
from arena.faults.registry import types_of
from arena.hunt.case_runner import (
    TRACK,
    CaseRunner,
    Stopped,
    failing,
    failures,
    severity_of,
    trial_of,
)
from arena.hunt.causes import Causes
from arena.hunt.reporting import Tally, build_report
from arena.hunt.save_failure import failed_check
from arena.hunt.search import Move, Search
from arena.hunt.shrinking import without_faults
from arena.models.results.hunt import HuntReport
from arena.models.results.outcome import Outcome
from arena.models.settings.config import ArenaConfig
from arena.models.trials.trial import Case
from arena.session.observer import Observer
from arena.session.opening import open_session
from arena.session.session import Session
from arena.store.store import Store
from arena.tracks.context import clean_case

_TRIES_OF_A_STORED_TRIAL = (1, 5, 20)
_UNASKED_DOLLARS, _UNASKED_TOKENS = 10, 5_000_000


def hunt(
    config: ConfigSource = "arena.yaml",
    *,
    resume: bool = False,
    trial: str | None = None,
    observer: Observer | None = None,
    cancel: threading.Event | None = None,
) -> HuntReport:
    """Search for the faults that break the config's agent, within `eval.budget`.

    With `trial`, the id of a failed trial in the store, shrink that one and search no further.
    """
    settings = load_config(config)
    stored = _stored_failure(settings, trial) if trial else None
    opened = open_session(settings, kind=TRACK, resume=resume, observer=observer, cancel=cancel)
    with opened as session:
        session.progress.track = TRACK
        session.observer.started(session.run.id, session.run.masker.data(list(session.notices)))
        hunter = _Hunter(session)
        with contextlib.suppress(Stopped):
            if stored:
                hunter.shrink(*stored)
            else:
                hunter.explore()
        report = build_report(hunter.case_runner, hunter.causes.found, hunter.tally)
        session.run.save_verdicts(session.outcomes)
        session.run.save_hunt(report)
        return report


class _Hunter:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.case_runner = CaseRunner(session)
        self.causes = Causes(self.case_runner)
        self.tally = Tally()

    def explore(self) -> None:
        settings, tasks = self.session.config.eval, self.session.run_context.tasks
        search = self.tally.search = Search(settings.faults, settings.repeats, self._disruptions())
        search.start(clean_case(task) for task in tasks)
        search.start(clean_case(task, on_turns=True) for task in tasks if task.has_turns_apart)
        while wave := search.next_wave():
            progress = self.session.progress
            progress.total = progress.done + len(wave) + len(search.waiting)
            outcomes = self.case_runner.play((move.case, move.repeat) for move in wave)
            moves = {trial_of(move.case, move.repeat).id: move for move in wave}
            for outcome in outcomes:
                self._learn(search, moves.pop(outcome.trial.id), outcome)
            search.put_back(moves.values())
            for outcome in outcomes:
                for check in failures(outcome):
                    with contextlib.suppress(Stopped):  # What has failed is still a finding.
                        self.causes.examine(outcome, check)
            if search.waiting and not self.session.stopped:
                self.session.stopped = _overspent(self.session)
            if self.session.stopped:
                return
        self.session.notices += search.disruptions.not_tried()

    def _disruptions(self) -> list[type[Disruption]]:
        settings, inventory = self.session.config.eval, self.session.run.inventory
        listed = types_of(Disruption, settings.faults) if "disruption" in settings.tracks else []
        for name in (kind.name for kind in listed if kind.name in inventory.cannot_suffer):
            self.session.notices.append(f"`{name}` was not tried. {inventory.cannot_suffer[name]}")
        return [kind for kind in listed if kind.name not in inventory.cannot_suffer]

    def shrink(self, case: Case, check: str) -> None:
        if case.task_id not in self.session.run.tasks:
            raise StoreError(
                f"--trial: its task, {case.task_id!r}, is not in this config's suite. "
                "Name the config of its run."
            )
        if not case.clean:
            task = self.session.run.tasks[case.task_id]
            plain = (
                clean_case(task, on_turns=case.on_turns) if case.variant else without_faults(case)
            )
            self.case_runner.repeated(plain, 2)
        for times in _TRIES_OF_A_STORED_TRIAL:
            if failed := failing(self.case_runner.repeated(case, times), check):
                self.causes.examine(failed[0], check)
                return
        self.tally.inconclusive = (
            f"{check} did not fail again in {times} trials, so there is nothing to shrink. "
            "`arena bundle` keeps the trial as it was."
        )

    def _learn(self, search: Search, move: Move, outcome: Outcome) -> None:
        failed, checks = failures(outcome), self.session.checker.checks
        harmed = any(severity_of(outcome, check, checks) == "critical" for check in failed)
        history = self.case_runner.history(outcome)
        search.learn(move, history, failed=bool(failed), harmed=harmed)
        self.tally.count(outcome, history)


def _overspent(session: Session) -> str | None:
    """A whole search is thousands of trials, so nobody pays for one without having said so."""
    if session.config.eval.budget.model_dump(exclude_none=True):
        return None
    own = session.run_context.meter.spent
    dollars = own.dollars + sum(outcome.cost_usd or 0 for outcome in session.outcomes)
    unpriced = sum(o.tokens or 0 for o in session.outcomes if o.cost_usd is None)
    unpriced += own.tokens if own.unpriced else 0
    if dollars < _UNASKED_DOLLARS and unpriced < _UNASKED_TOKENS:
        return None
    spent = f"${dollars:.2f}" if dollars >= _UNASKED_DOLLARS else f"{unpriced:,} tokens"
    return (
        f"The hunt has no budget, and stopped at {spent}. Set eval.budget, or give --max-dollars "
        "or --max-trials, and go on with --resume."
    )


def _stored_failure(config: ArenaConfig, trial: str) -> tuple[Case, str]:
    with Store(config.output.output_dir) as store:
        run, trial_id = store.find_trial(trial)
        return run.history(trial_id).case, failed_check(run, trial_id)[0]
