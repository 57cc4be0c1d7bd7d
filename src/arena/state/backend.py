"""The user's backend, as one worker knows it: its state, its invariants and its reset."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from arena.files.code import load_function, split
from arena.models.settings.agent import AgentConfig
from arena.models.settings.config import ArenaConfig
from arena.models.settings.state import WORKER_VARIABLE, ResetConfig
from arena.models.trials.events import Event
from arena.state.observer import Observer
from arena.state.parts import Ignored, Keys
from arena.state.reset import open_reset
from arena.state.source import Address, open_source, with_variables

_INVARIANTS = "agent.invariants"


class Backend:
    def __init__(self, config: ArenaConfig) -> None:
        agent, folder = config.agent, config.folder
        self.reset = open_reset(agent.reset, folder) if agent.reset else None
        self.resets_here = isinstance(agent.reset, str)
        self.source = None
        self._shared, self._one_worker = may_be_shared(agent), agent.needs_one_worker
        if agent.state:
            text = with_variables(agent.state.source, "agent.state").strip()
            output = Path(os.path.expanduser(config.output.output_dir)).resolve()
            self.source = open_source(Address(text, folder, output))
        self._ignored = Ignored(agent.state.ignore if agent.state else ())
        self._invariants = {
            split(entry, _INVARIANTS)[1]: load_function(entry, folder, _INVARIANTS)
            for entry in agent.invariants
        }
        self._previous: Observer | None = None

    @property
    def sharing(self) -> str:
        """What the report says of trials that had to wait for each other."""
        own = not self._shared or (self.source and self.source.in_process)
        if own and not self._one_worker:
            return "Each worker has its own agent.state, and played one trial at a time."
        return (
            "Trials ran one at a time, since they share agent.state. To run them side by side, "
            f"give each worker its own, with ${{{WORKER_VARIABLE}}} in that address."
        )

    def observe(
        self, paths: Sequence[str | Keys], emit: Callable[[Event], None]
    ) -> Observer | None:
        """Take a trial's first snapshot. Raises `StateError`."""
        if self.source is None:
            return None
        observer = Observer("own", self.source.read, emit, self._ignored, self._invariants)
        previous, self._previous = self._previous, observer
        observer.start(paths, previous.last if previous and previous.changed else None)
        # A trial that finds the work done changes nothing, and leaves it for the next one too.
        observer.changed = bool(previous and previous.changed and previous.last == observer.last)
        return observer


def may_be_shared(agent: AgentConfig) -> bool:
    """Whether all workers may meet in one backend, as far as the config tells."""
    if agent.state:
        return f"${{{WORKER_VARIABLE}}}" not in agent.state.source
    return isinstance(agent.reset, ResetConfig) and WORKER_VARIABLE not in repr(agent.reset)
