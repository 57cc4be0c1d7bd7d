"""`arena check`: whether a config is ready to run, told from one trial."""

from __future__ import annotations

import tempfile
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field

from arena.account.account import Account
from arena.account.dialogue import may_ask
from arena.checks.checker import Checker
from arena.models.results.outcome import Outcome
from arena.models.settings.config import ArenaConfig
from arena.models.settings.task import Task
from arena.models.tools import Inventory
from arena.models.trials.events import Answered, Ended, Prompted
from arena.models.trials.history import History
from arena.models.trials.trial import BASELINE, Trial
from arena.privacy.masking import Masker
from arena.reporter.timeline import Step, timeline
from arena.scorers.methods import Scorer
from arena.session.opening import Loaded, load_all, track_classes
from arena.session.preview import Preview, masker_of_suite, preview_of
from arena.session.session import Session
from arena.store.store import Store
from arena.tracks.context import clean_case

_IDLE_ANSWER = "Sorry, I cannot help with that."
_SHOWN_STEPS = 16


@dataclass(frozen=True, slots=True)
class Tried:
    task_id: str
    status: str
    reason: str
    finished: bool
    calls: int
    steps: list[Step]
    question: str | None = None
    """What the agent asked in place of making any call, where no user was there to answer."""


@dataclass(frozen=True, slots=True)
class Estimate:
    """The one trial, times the number planned. None is unknown, and never zero."""

    trials: int
    seconds: float
    tokens: int | None
    cost_usd: float | None


@dataclass(slots=True)
class Checkup:
    tasks: int
    plan: Preview
    passed_by_doing_nothing: dict[str, str]
    """For each such task, the empty behaviour that passes it."""
    trial: Tried | None = None
    estimate: Estimate | None = None
    problems: list[str] = field(default_factory=list)
    exit_code: int = 0


def check_config(config: ArenaConfig, cancel: threading.Event) -> Checkup:
    """Plays one clean trial, unless it would write for real unasked. It keeps nothing."""
    with load_all(config, cancel) as loaded, tempfile.TemporaryDirectory() as folder:
        checkup = Checkup(len(loaded.suite.tasks), preview_of(config, loaded), _idle_passes(loaded))
        if checkup.plan.refusal:
            checkup.problems, checkup.exit_code = [checkup.plan.refusal], 2
            return masker_of_suite(loaded).data(checkup)
        with Store(folder, create=True) as store:
            run = store.add_run(config, loaded.suite, loaded.inventory, kind="run")
            run.suite = loaded.suite
            session = Session(run, config, loaded.checks, loaded.engine, cancel=cancel)
            trial = Trial.of(BASELINE, clean_case(_most_telling(loaded)), 0)
            for outcome in session.play([trial]):
                checkup.trial = _tried(outcome, session.account(run.history(trial.id)), run.masker)
                checkup.estimate = _estimate(outcome, checkup.plan, config)
                checkup.plan.notices.extend(outcome.notices)
            masker = run.masker
    checkup.problems = list(_problems(checkup, session.stopped))
    checkup.exit_code = 3 if checkup.problems else 0
    faulted = any(kind.needs_tools for kind in track_classes(config).values())
    if faulted and checkup.trial and checkup.trial.finished and not checkup.trial.calls:
        checkup.plan.notices.append(
            f"The agent called no tool on {checkup.trial.task_id}. Faults strike only the calls "
            "of a clean trial, so see that some task's prompt leads to one."
        )
    return masker.data(checkup)


def _most_telling(loaded: Loaded) -> Task:
    writers = {tool.name for tool in loaded.inventory.all_tools() if tool.writes}

    def rank(task: Task) -> tuple[bool, bool]:
        due = {call.tool for call in task.expected_calls or ()}
        return bool(due & writers), bool(due)

    return max(loaded.suite.tasks, key=rank)


def _tried(outcome: Outcome, account: Account, masker: Masker) -> Tried:
    history = account.as_played
    alone = history.finished and not (history.calls or history.task.user)
    asked = (
        alone
        and outcome.status != "pass"
        and may_ask(account.answer, account.turns[0].says("asks"))
    )
    return Tried(
        outcome.task_id,
        outcome.status,
        outcome.reason,
        outcome.finished,
        len(history.calls) + len(history.model_calls),
        timeline(history, masker, most_steps=_SHOWN_STEPS, longest_text=300),
        account.answer if asked else None,
    )


def _estimate(outcome: Outcome, plan: Preview, config: ArenaConfig) -> Estimate | None:
    if not outcome.finished:
        return None
    trials = plan.baseline_trials + sum(track.trials for track in plan.tracks)
    at_once = 1 if config.agent.reset else min(config.eval.concurrency, max(trials, 1))
    return Estimate(
        trials,
        outcome.latency_ms / 1000 * trials / at_once,
        None if outcome.tokens is None else outcome.tokens * trials,
        None if outcome.cost_usd is None else outcome.cost_usd * trials,
    )


def _problems(checkup: Checkup, stopped: str | None) -> Iterator[str]:
    if checkup.trial is None:
        yield f"The trial was not played. {stopped or ''}".strip()
    elif not checkup.trial.finished:
        yield f"The trial did not finish. {checkup.trial.reason}."
    for track in checkup.plan.tracks:
        if track.unmeasurable:
            yield f"{track.track} cannot be measured."


def _idle_passes(loaded: Loaded) -> dict[str, str]:
    """Such a task rewards an agent that does no work, so its passes prove little."""
    checker = Checker(loaded.checks, Scorer("facts"))
    found: dict[str, str] = {}
    for task in loaded.suite.tasks:
        for way, answer in (("refusing", _IDLE_ANSWER), ("repeating the prompt", task.prompt)):
            if checker.outcome(_idle_history(task, answer, loaded.inventory)).status == "pass":
                found.setdefault(task.id, way)
    return found


def _idle_history(task: Task, answer: str, inventory: Inventory) -> History:
    case = clean_case(task)
    said = [event for prompt in case.prompts for event in (Prompted(prompt), Answered(answer))]
    return History(Trial.of(BASELINE, case, 0), task, inventory, [*said, Ended("ok")])
