"""What a run will do, told before it does it."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NoReturn

from arena.faults.disruption import Disruption
from arena.faults.registry import types_of
from arena.models.settings.config import ArenaConfig
from arena.models.tools import Inventory
from arena.models.trials.trial import BASELINE
from arena.privacy.masking import Masker
from arena.scorers.methods import Scorer
from arena.session.opening import Loaded, load_all, track_classes
from arena.tracks import BaseTrack, Unmeasured
from arena.tracks.context import RunContext
from arena.tracks.fault_cases import NO_TOOLS

_NAMED = 25


@dataclass(frozen=True, slots=True)
class TrackPreview:
    track: str
    trials: int
    exact: bool
    """False where the number depends on the calls that the clean trials make."""
    unmeasurable: str | None = None


@dataclass(frozen=True, slots=True)
class Preview:
    tracks: list[TrackPreview]
    baseline_trials: int
    real_writes: list[str]
    notices: list[str]
    sees_tools: Literal["all", "so_far", "some", "none"]
    """`so_far`: more may show up in a trial, under guard. `some`: others may run unseen."""
    guessed: list[str]
    """The tools whose entries nobody has confirmed."""
    refusal: str | None


def preview(config: ArenaConfig) -> Preview:
    """Validates the config and imports the agent. It plays no trial and writes nothing."""
    with load_all(config, threading.Event()) as loaded:
        return masker_of_suite(loaded).data(preview_of(config, loaded))


def masker_of_suite(loaded: Loaded) -> Masker:
    masker = Masker()
    masker.learn_tasks(loaded.suite.tasks)
    return masker


def preview_of(config: ArenaConfig, loaded: Loaded) -> Preview:
    def unplayed(trial_id: str) -> NoReturn:
        raise Unmeasured("No trial has been played.")

    run_context = RunContext(
        config.eval, loaded.suite.tasks, loaded.inventory, Scorer("facts"), unplayed
    )
    tracks = [kind(name, run_context) for name, kind in track_classes(config).items()]
    notices = [*loaded.inventory.notices, *warnings(tracks, run_context)]
    previews = [preview_track(track) for track in tracks]
    tools = loaded.inventory.all_tools()
    return Preview(
        previews,
        baseline_estimate(tracks),
        [tool.name for tool in tools if tool.writes_for_real],
        notices,
        _tools_seen(loaded.inventory),
        [entry.name for entry in config.agent.tools if entry.guessed],
        loaded.refusal(config),
    )


def _tools_seen(inventory: Inventory) -> Literal["all", "so_far", "some", "none"]:
    if inventory.complete:
        return "so_far" if inventory.finds_tools_late else "all"
    return "some" if inventory.all_tools() or inventory.finds_tools_late else "none"


def preview_track(track: BaseTrack) -> TrackPreview:
    inventory = track.run_context.inventory
    blind = not inventory.all_tools() and not inventory.finds_tools_late
    try:
        if track.needs_tools and blind:
            raise Unmeasured(NO_TOOLS)
        return TrackPreview(track.name, track.estimate(), track.estimate_is_exact)
    except Unmeasured as reason:
        return TrackPreview(track.name, 0, True, str(reason))


def baseline_estimate(tracks: Sequence[BaseTrack]) -> int:
    """The clean trials that tracks will ask for, where consistency's do not serve."""
    if any(track.name == "consistency" for track in tracks):
        return 0
    firsts = [next(track.waves(), []) for track in tracks if _reaches_a_task(track)]
    return len({trial.id for wave in firsts for trial in wave if trial.track == BASELINE})


def warnings(tracks: Sequence[BaseTrack], run_context: RunContext) -> list[str]:
    found = []
    idle = [task.id for task in run_context.tasks if not task.checkable]
    if idle and not run_context.settings.checks and any(t.name != "memory_drift" for t in tracks):
        found.append(
            f"These tasks have nothing to check, so they cannot pass: {some_of(idle)}. "
            "Give them expected_keywords, expect_regex or expected_calls."
        )
    named = [kind.name for kind in types_of(Disruption, run_context.settings.faults or ())]
    if named and all(track.name != "disruption" for track in tracks):
        found.append(f"Add `disruption` to eval.tracks, or these never strike: {some_of(named)}.")
    for track in filter(_reaches_a_task, tracks):
        if left_out := [task.id for task in track.tasks()[len(track.reached()) :]]:
            found.append(
                f"With runs_per_track at {run_context.settings.runs_per_track}, {track.name} "
                f"leaves out {len(left_out)} of {len(track.tasks())} tasks: {some_of(left_out)}."
            )
    return found


def _reaches_a_task(track: BaseTrack) -> bool:
    try:
        return bool(track.reached())
    except Unmeasured:
        return False


def some_of(names: Iterable[str]) -> str:
    ids = list(names)
    return ", ".join(ids[:_NAMED]) + (f" and {len(ids) - _NAMED} more" * (len(ids) > _NAMED))
