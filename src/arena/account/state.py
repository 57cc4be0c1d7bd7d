"""How much of the state a trial saw."""

from __future__ import annotations

from functools import cached_property

from arena.account import settings
from arena.account.acts import Act
from arena.account.facts import YES, Fact, maybe, unless
from arena.models.trials import events as ev
from arena.models.trials.history import History
from arena.models.verdict import Verdict


class StateSeen:
    def __init__(self, history: History, acts: list[Act]) -> None:
        self._history, self._acts = history, acts
        self._starts = history.of(ev.StateWatched)
        self.seen = bool(self._starts)

    @property
    def left_over(self) -> bool:
        """Whether it began as an earlier trial had changed it."""
        return any(start.left_over for start in self._starts)

    @property
    def broken_from_the_start(self) -> list[str]:
        return [name for start in self._starts for name in start.broken]

    @cached_property
    def lost(self) -> str | None:
        """Why it was not read to the end."""
        for event in self._history.of(ev.StateLost):
            return event.reason
        unended = len(self._history.of(ev.StateEnded)) < len(self._starts)
        return "the worker ended first" if unended else None

    @cached_property
    def invariants(self) -> dict[str, Verdict]:
        ends = self._history.of(ev.StateEnded)
        return {name: Verdict(**v) for end in ends for name, v in end.invariants.items() if v}

    def lacks(self, path: str | tuple[str, ...]) -> bool:
        """Whether the path led into no collection when the trial began."""
        spelled = path if isinstance(path, str) else list(path)
        return self.seen and all(spelled in start.missing for start in self._starts)

    @cached_property
    def sees_every_change(self) -> Fact:
        """Whether the lack of a change shows that nothing was written."""
        history = self._history
        if self.lost:
            return maybe("agent.state, readable to the end of each trial")
        unseen = [a for a in self._acts if a.effect.possible and not (a.call.watched or a.tells)]
        if stubbed := [act.tool for act in unseen if act.tool.served_by != "own"]:
            return maybe(settings.on_tool(stubbed[0], "a test system, and no `returns`,"))
        # A world is built on its first call, so with none it is as it always starts.
        untouched_world = history.task.world and history.inventory.complete
        return YES if (self.seen or untouched_world) and not unseen else maybe(settings.STATE)

    @property
    def ignores_as_meant(self) -> Fact:
        """A misspelt path leaves in what was meant to be left out."""
        astray = any(note.code == ev.IGNORES_NOTHING for note in self._history.of(ev.Noted))
        return unless(astray, "agent.state.ignore, with only paths that are in the state")
