"""Stopping a run whose state changes without consent. Arena could not hold that write back."""

from __future__ import annotations

from collections.abc import Callable

from arena.intercept.live import LiveTrial
from arena.models.trials import events as ev
from arena.privacy.masking import Masker

_MOST_NAMED = 5


def stop_at_unasked_writes(trial: LiveTrial) -> Callable[[ev.Event], None]:
    """Gives the outlet for the trial's observer. The run stops when the trial ends."""
    unasked: list[ev.StateChanged] = []

    def emit(event: ev.Event) -> None:
        # What a declared read changes is its own bookkeeping.
        if isinstance(event, ev.StateChanged) and trial.watching.reads.isdisjoint(event.calls):
            unasked.append(event)
        trial.emit(event)

    def review(ending: ev.Ending) -> None:
        trial.watching.turn_ends()
        if unasked:
            trial.give_up("refuse", _refusal(unasked))

    trial.before_end(review)
    return emit


def _refusal(events: list[ev.StateChanged]) -> str:
    masker = Masker()
    masker.learn_events([ev.StateWatched("own"), *events])
    paths = dict.fromkeys(".".join(change["keys"]) for event in events for change in event.changes)
    named = [f"`{masker.text(path)}`" if path else "all of it" for path in [*paths][:_MOST_NAMED]]
    more = f" and {len(paths) - len(named):,} more" * (len(paths) > len(named))
    return (
        "agent.allow_real_writes: agent.state changed during a trial, outside any tool that is "
        f"declared a read, so the run has stopped. What changed: {', '.join(named)}{more}.\n"
        "If the agent did this, the write was real, and Arena has not undone it. List the function "
        "that writes under agent.tools, with a `returns`. Or point the agent at a test system and "
        "set `allow_real_writes: true`.\n"
        "Arena cannot tell the agent's changes from another process's. If they are another's, give "
        "the run a backend of its own, or name them under agent.state.ignore."
    )
