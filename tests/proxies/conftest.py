"""The proxies in this process, with the test itself as the agent."""

import itertools
from contextlib import contextmanager

import pytest

from arena.adapters.base import Adapter, Conversation
from arena.adapters.proxies.hub import Proxies
from arena.intercept.live import LiveTrial
from arena.intercept.toolbox import Toolbox
from arena.models.settings.config import ArenaConfig
from arena.models.settings.task import Task
from arena.models.tools import Inventory
from arena.models.trials.history import History
from arena.models.trials.trial import Case, Trial, TrialSpec


class Seat:
    """One trial: its addresses, and all that it told the supervisor."""

    def __init__(self, spec, inventory):
        self.events, self.controls = [], []
        self.trial = LiveTrial(spec, self)
        self.talk = Conversation(self.trial)
        self._inventory = inventory

    def event(self, _trial_id, event):
        self.events.append(event)

    def control(self, op, **fields):
        self.controls.append((op, fields.get("reason")))

    def __getitem__(self, variable):
        return self.talk.variables[variable]

    @property
    def recording(self):
        return [event.to_data() for event in self.events]

    @property
    def history(self):
        spec = self.trial.spec
        task = Task(id="task", prompt="Go", world=spec.world)
        trial = Trial.of("tool_failure", Case("task", spec.prompts, faults=spec.faults), 0)
        return History(trial, task, self._inventory, self.events)


class Stage:
    def __init__(self, settings=None, **agent):
        agent = {"name": "Agent", "type": "command", "command": "unused", **agent}
        config = ArenaConfig.model_validate({"agent": agent, "eval": settings})
        toolbox = Toolbox(config.agent, config.folder)
        self._proxies = Proxies(config, toolbox)
        adapter = Adapter(config, toolbox)
        self._proxies.join(adapter)
        self.inventory = Inventory(toolbox.announce(["", "shop"], offers=adapter.offers_tools))
        self._ids = itertools.count()

    def seat(self, *faults, **spec):
        return Seat(TrialSpec(f"t{next(self._ids)}", ("Go",), faults, **spec), self.inventory)

    def begin(self, seat):
        self._proxies.begin(seat.talk).result()

    def finish(self, seat):
        return self._proxies.finish(seat.talk)

    @contextmanager
    def trial(self, *faults, **spec):
        seat = self.seat(*faults, **spec)
        self.begin(seat)
        try:
            yield seat
        finally:
            seat.trial.end("ok")


@pytest.fixture(scope="session")
def stage_for():
    pytest.importorskip("uvicorn")
    return Stage
