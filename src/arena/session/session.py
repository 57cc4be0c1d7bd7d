"""A run under way: it plays trials, stores them, and checks them."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import groupby

from arena.account.account import Account
from arena.checks.check import Check
from arena.checks.checker import Checker
from arena.engine.base import Engine
from arena.models.results.outcome import Outcome
from arena.models.settings.config import ArenaConfig
from arena.models.trials.events import UserModelCalled
from arena.models.trials.history import History
from arena.models.trials.trial import Trial, TrialSpec
from arena.session.budget import Budget
from arena.session.judging import open_context
from arena.session.observer import Observer, Progress
from arena.session.references import References
from arena.session.watch import Watch
from arena.store.run import StoredRun

INTERRUPTED = "The run was interrupted."
_JUDGED_AT_ONCE = 8
_TRIES = 3


class Session:
    """With no engine it plays nothing, and only checks what the run has stored."""

    def __init__(
        self,
        run: StoredRun,
        config: ArenaConfig,
        checks: dict[str, Check],
        engine: Engine | None = None,
        observer: Observer | None = None,
        cancel: threading.Event | None = None,
    ) -> None:
        self.run, self.config = run, config
        self.observer = observer or Observer()
        self.run_context, notices = open_context(run, config)
        self.notices = [*run.inventory.notices, *notices]
        self.checker = Checker(checks, self.run_context.scorer, self.run_context.reader)
        self.references = References(self.run_context.account)
        self.budget = Budget(config.eval.budget, meter=self.run_context.meter)
        self.watch = Watch()
        self.progress = Progress()
        self.stopped: str | None = None
        """Why no more trials will be started."""
        self._engine = engine
        self._cancel = cancel or threading.Event()
        self._stored = run.trial_ids()
        self._outcomes: dict[str, Outcome] = {}
        self._refusal: str | None = None
        self._may_be_down = bool(self._stored) and config.agent.type in ("http", "command")

    @property
    def outcomes(self) -> Iterable[Outcome]:
        return self._outcomes.values()

    def play(self, trials: Sequence[Trial]) -> list[Outcome]:
        """The outcomes in the trials' order. None is played twice, and a stop leaves some out."""
        new = {trial.id: trial for trial in trials if trial.id not in self._outcomes}
        self.watch.expect(list(new.values()))
        self._check(self.run.histories([key for key in new if key in self._stored]))
        fresh = [trial for key, trial in new.items() if key not in self._stored]
        if fresh and self._engine and self._may_be_down and not self.stopped:
            self._see_that_it_answers(self._engine)
        if fresh and self._engine and not self.stopped:
            self._execute(self._engine, fresh, new)
        self.run_context.remember(self._outcomes[key] for key in new if key in self._outcomes)
        return [self._outcomes[trial.id] for trial in trials if trial.id in self._outcomes]

    def account(self, history: History) -> Account:
        return self.checker.account(history, self.references.of(history))

    def _see_that_it_answers(self, engine: Engine) -> None:
        """Before a resume, a clean trial that was answered is played again and not kept.

        Only that tells a service that is down from one that fails on the tasks that are left.
        """
        self._may_be_down = False
        clean = (o.trial for o in self.outcomes if o.finished and not o.trial.case.faults)
        if not (trial := next(clean, None)):
            return
        for _ in range(_TRIES):
            batches = engine.execute([self._spec(trial)], self._admit)
            played = [self.run.history_of(trial, events) for one in batches for _, events in one]
            if not played or played[0].finished:
                return
        self.stopped = (
            f"The agent {played[0].end.reason.rstrip('.')}, on a prompt that it answered earlier "
            "in this run. See that it is up."
        )

    def _execute(self, engine: Engine, fresh: list[Trial], trials: dict[str, Trial]) -> None:
        left = len(fresh)
        for batch in engine.execute(map(self._spec, fresh), self._admit):
            self.progress.delays = tuple(engine.notices)
            played = [(trials[trial_id], events) for trial_id, events in batch]
            if played:
                self.run.save_trials(played)  # Before checking, so that a check can lose nothing.
            self._check(self._paid_for(self.run.history_of(*one)) for one in played)
            left -= len(played)
        self.notices += engine.notices
        if left:
            interrupted = INTERRUPTED if self._cancel.is_set() else None
            self.stopped = self.stopped or engine.halted or interrupted or self._refusal

    def _paid_for(self, history: History) -> History:
        """The user's model is Arena's own spend, as the judge is."""
        for attempt in (history, *history.earlier_attempts()):
            for call in attempt.of(UserModelCalled):
                self.run_context.meter.count(call.tokens, call.cost_usd, "user")
        return history

    def _spec(self, trial: Trial) -> TrialSpec:
        return TrialSpec.of(trial, self.run.tasks[trial.case.task_id])

    def _admit(self, in_flight: int) -> bool:
        self._refusal = self.stopped or self.watch.settled or self.budget.exhausted(in_flight)
        return self._refusal is None

    def _check(self, histories: Iterable[History]) -> None:
        for outcome in self._checked(histories):
            self._outcomes[outcome.trial.id] = outcome
            if self._engine:  # Trials that are only scored again are not paid for again.
                self.budget.spend(outcome, before_resume=outcome.trial.id in self._stored)
            self.references.remember(outcome)
            self.watch.record(outcome)
            self.progress.done += 1
            self.progress.failed += outcome.status == "fail"
        self.stopped = self.stopped or self.run_context.meter.refusal
        self.progress.total = max(self.progress.total, self.progress.done)
        self.observer.advanced(self.progress)

    def _checked(self, histories: Iterable[History]) -> Iterator[Outcome]:
        """In the order of the store, since a trial is held against the clean ones before it."""
        outcome, reference_of = self.checker.outcome, self.references.of
        if self.run_context.judge is None:
            yield from (outcome(history, reference_of(history)) for history in histories)
            return
        for _, stretch in groupby(histories, lambda history: history.case.clean):
            alike = list(stretch)
            with self.waiting_on("the judge"), ThreadPoolExecutor(_JUDGED_AT_ONCE) as pool:
                found = pool.map(outcome, alike, list(map(reference_of, alike)))
            yield from found

    @contextmanager
    def waiting_on(self, what: str) -> Iterator[None]:
        self.progress.waiting_on = what
        self.observer.advanced(self.progress)
        yield
        self.progress.waiting_on = ""
