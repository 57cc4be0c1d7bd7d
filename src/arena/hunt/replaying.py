"""Running a config's agent against a bundle: on its recording, or live under its faults."""

from __future__ import annotations

import contextlib
import json
import math
import os
import tempfile
import threading
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

from arena.checks.check import Check
from arena.checks.registry import load_checks
from arena.config import ConfigSource, load_config
from arena.errors import ConfigError
from arena.hunt.bundle import Bundle, read_bundle, task_data
from arena.hunt.case_runner import trial_of, with_users_words
from arena.hunt.remasking import held_by_agent
from arena.hunt.replay_verdict import Replay, ReplayJudge
from arena.models.settings.config import ArenaConfig
from arena.models.settings.task import Suite, Task
from arena.models.trials import events as ev
from arena.models.trials.history import History
from arena.models.trials.trial import TrialSpec
from arena.privacy.masking import Masker, is_masked
from arena.privacy.placeholders import Placeholders
from arena.session.opening import Loaded, load_all, open_session
from arena.session.resume import digest
from arena.suites.loader import load_suite
from reliable_agent.backends import FakeBackend
from reliable_agent.catalog import PROVIDERS

_MISS = 0.01  # The accepted chance that an unfixed random agent passes every live trial.
_FEWEST_REPEATS, _MOST_REPEATS = 5, 100
_GO_LIVE = "Use --live to run its faults against the real agent."
_UNSEEN_TOOLS = "Arena may not see all of this agent's tools. Any that it cannot see runs for real."
_STAND_INS = (
    "The bundle's task has masked values and is not in this config's suite, so the agent was "
    "given made-up ones."
)


def replay(
    bundle: str | Path,
    config: ConfigSource = "arena.yaml",
    *,
    live: bool = False,
    repeats: int | None = None,
    cancel: threading.Event | None = None,
) -> Replay:
    """Find out whether the config's agent still fails as the bundle records.

    By default its tools and its model answer from the recording. With `live` they are the real
    ones, under the bundle's faults. `repeats` is by default as many as the failure's rate needs.
    """
    read, settings = read_bundle(Path(bundle)), load_config(config)
    checks = load_checks(settings.eval.checks, settings.folder, settings.eval.timeout_seconds)
    if read.check not in checks:
        raise ConfigError(
            f"{bundle}: it is about the check {read.check!r}, which this config does not have. "
            "Add it under eval.checks."
        )
    tasks, masker = _tasks_of(settings), Masker()
    masks, notices = _masks_for(read, tasks)
    recorded = read.history(masks)
    if not (live or recorded.inventory.complete):
        notices.append(_UNSEEN_TOOLS)
    masker.learn_tasks([recorded.task, *tasks])
    judge = _ruling(read, checks, masks, notices, masker)
    cancel = cancel or threading.Event()
    if live:
        return _live(settings, judge, repeats or _repeats_for(read), cancel)
    if obstacle := _obstacle(recorded, settings) or judge.doubt():
        return judge.without_trials(f"{obstacle} {_GO_LIVE}")
    sure = read.count >= max(read.total, _FEWEST_REPEATS)
    # One trial is enough to reproduce, but a random agent may pass it by chance.
    rounds = [repeats] if repeats else [1] * sure + [_repeats_for(read)]
    replayed = _on_recording(settings, judge, _recording(read, masks), rounds, cancel)
    if not (judge.shown and (held := held_by_agent(read.task, read.events, judge.shown))):
        return replayed
    # Or the agent's real values would be held against the recording's made-up ones.
    masks.values |= held
    judge = _ruling(read, checks, masks, notices, masker)
    return _on_recording(settings, judge, _recording(read, masks), rounds, cancel)


def _ruling(
    read: Bundle, checks: dict[str, Check], masks: Placeholders, notices: list[str], masker: Masker
) -> ReplayJudge:
    checker = read.checker(checks, masks)
    reference, recorded = read.clean_trials(checker, masks), read.history(masks)
    return ReplayJudge(read.check, recorded, reference, checker, [*notices], masker, read.events)


def _tasks_of(config: ArenaConfig) -> list[Task]:
    """A bundle holds its task, so a replay needs no suite."""
    try:
        return load_suite(config.eval.task_suite, config.folder).tasks
    except ConfigError:
        return []


def _masks_for(bundle: Bundle, tasks: list[Task]) -> tuple[Placeholders, list[str]]:
    """What was masked in the task is taken back from the suite, where that still has the task."""
    if not is_masked(json.dumps(bundle.task)):
        return Placeholders(), []
    for task in sorted(map(task_data, tasks), key=lambda task: digest(task) != bundle.task_hash):
        masks = Placeholders()
        if masks.recover(bundle.task, task):
            return masks, []
    return Placeholders(), [_STAND_INS]


def _repeats_for(bundle: Bundle) -> int:
    rate = min(bundle.count, bundle.total) / (bundle.total + 1)  # One failure in one proves little.
    return min(max(math.ceil(math.log(_MISS, 1 - rate)), _FEWEST_REPEATS), _MOST_REPEATS)


def _live(config: ArenaConfig, judge: ReplayJudge, repeats: int, cancel: threading.Event) -> Replay:
    recorded, settings = judge.recorded, config.eval
    # A mended agent may ask something new, which only the model can answer.
    has_model = settings.user_model or settings.user_provider
    case = replace(recorded.case, user_said=()) if has_model else with_users_words(recorded)
    with tempfile.TemporaryDirectory(prefix="arena-replay-") as folder:
        output = config.output.model_copy(update={"output_dir": folder})
        config = config.model_copy(update={"output": output})
        with open_session(config, suite=Suite(tasks=[recorded.task]), cancel=cancel) as session:
            session.references.fixed = judge.reference
            outcomes = session.play([trial_of(case, n) for n in range(repeats)])
            return judge.of_live(outcomes, session.run.history, session.stopped)


def _obstacle(recorded: History, config: ArenaConfig) -> str | None:
    """Why the recording cannot stand in for everything that is real."""
    if inside := [tool.name for tool in recorded.tools.values() if tool.always_runs]:
        return f"`{inside[0]}` runs inside the agent, where a recording cannot take its place."
    answered = [c for c in recorded.model_calls if not (c.fault or c.error)]
    if any(call.reply is None for call in answered):
        return (
            "The model's replies were not recorded. Set `agent.model_proxy: true` and make the "
            "bundle again."
        )
    if any(call.ordinal for call in recorded.model_calls) and not config.agent.model_proxy:
        return "The model proxy serves this bundle's replies. Set `agent.model_proxy: true`."
    return None


def _recording(bundle: Bundle, masks: Placeholders) -> list[dict[str, object]]:
    """Replies get their stand-ins. Arguments keep their placeholders, which match anything."""
    tools = [ev.ToolFound(asdict(tool)).to_data() for tool in bundle.tools]
    return tools + [
        e if e["type"] == ev.ToolCalled.type else masks.reveal(e) for e in bundle.events
    ]


def _on_recording(
    config: ArenaConfig,
    judge: ReplayJudge,
    recording: list[dict[str, object]],
    rounds: list[int],
    cancel: threading.Event,
) -> Replay:
    """Each of `rounds` is a number of trials. A later one can only show the failure after all."""
    needs_keys = any(call.model != FakeBackend.model for call in judge.recorded.model_calls)
    keys = _stand_in_keys() if needs_keys else contextlib.nullcontext()
    histories: list[History] = []
    with keys, load_all(config, cancel, Suite(tasks=[judge.recorded.task])) as loaded:
        for total in rounds:
            histories += _played(loaded, judge.recorded, recording, range(len(histories), total))
            if len(histories) < total:
                return judge.without_trials(loaded.engine.halted or "The replay was interrupted.")
            if judge.fails_in(histories):
                return judge.of_recorded(histories)
    return judge.of_recorded(histories[: rounds[0]])


def _played(
    loaded: Loaded, recorded: History, recording: list[dict[str, object]], repeats: range
) -> list[History]:
    task, case = recorded.task, recorded.case
    trials = {trial.id: trial for trial in (trial_of(case, n) for n in repeats)}
    specs = (TrialSpec.of(trial, task, recording) for trial in trials.values())
    return [
        History(trials[key], task, loaded.inventory, ev.events_from(json.loads(events)))
        for batch in loaded.engine.execute(specs, lambda in_flight: True)
        for key, events in batch
    ]


@contextlib.contextmanager
def _stand_in_keys() -> Iterator[None]:
    """An SDK will not make a client without a key, even one that is never sent."""
    keyless = (provider for provider in PROVIDERS.values() if provider.key() is None)
    missing = {name for provider in keyless for name in provider.key_variables[:1]}
    missing -= os.environ.keys()
    os.environ.update(dict.fromkeys(missing, "not-needed-in-a-replay"))
    try:
        yield
    finally:
        for name in missing:
            os.environ.pop(name, None)
