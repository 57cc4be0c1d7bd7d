"""Plays trials against a real adapter, each test in a process of its own.

The processes are forked from one that has imported the frameworks, which takes seconds.
"""

import asyncio
import contextvars
import importlib.util
import multiprocessing
import os
import textwrap
from dataclasses import dataclass, field

import pytest

from arena.config import load_config
from arena.engine.trial_runner import TrialRunner
from arena.engine.wire import Setup
from arena.errors import ArenaError
from arena.intercept.live import LiveTrial
from arena.models.settings.task import Task
from arena.models.trials import events as ev
from arena.models.trials.history import History
from arena.models.trials.trial import Case, Fault, Trial, TrialSpec


def needs(*modules):
    """Like `importorskip`, without the seconds that importing a framework here would take."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            pytest.skip(f"{module} is not installed", allow_module_level=True)


REFUND = "Please refund order A-17."
LOST = Fault("lost_reply", "refund_tool")
WRITES = {"allow_real_writes": True, "tools": [{"name": "refund_tool", "writes": True}]}


def trial(*prompts, faults=(), **more):
    return {"prompts": prompts, "faults": tuple(faults), **more}


@dataclass
class Outlet:
    events: list = field(default_factory=list)
    controls: list = field(default_factory=list)

    def event(self, _trial_id, event):
        self.events.append(event)

    def control(self, op, **fields):
        self.controls.append((op, fields))


class Played(History):
    """A history, with what the supervisor was told if the attempt got no verdict."""

    def __init__(self, spec, inventory, outlet):
        case = Case("task", spec.prompts, faults=spec.faults, audited=True)
        task = Task(id="task", prompt="Go", world=spec.world)
        super().__init__(Trial.of("tool_failure", case, 0), task, inventory, outlet.events)
        self.op, told = outlet.controls[-1] if outlet.controls else (None, {})
        self.reason = told.get("reason") or self.end.reason
        self.wait_s = told.get("wait_s")

    @property
    def asked(self):
        return [(call.name, call.arguments) for call in self.calls]

    @property
    def steps(self):
        return [entry.tool or entry.text for entry in self.of(ev.Audited)]

    @property
    def tokens(self):
        return [(call.input_tokens, call.output_tokens) for call in self.model_calls]


class Bench:
    def __init__(self, folder, env):
        self.folder, self.env = folder, env
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload(["tests.adapters.bench", "tests.adapters.warm"])

    def write(self, *sources, name="agent.py"):
        (self.folder / name).write_text("\n".join(map(textwrap.dedent, sources)))

    def play(self, agent, *trials, settings=None):
        """One history for each trial, played in turn. Raises what loading the agent raises."""
        config = load_config({"agent": {"name": "Agent", **agent}, "eval": settings})
        config.read_from(self.folder / "arena.yaml")
        config = config.with_task_inputs(n for spec in trials for n in spec.get("inputs", ()))
        specs = [TrialSpec(**{"id": f"t{n}", **spec}) for n, spec in enumerate(trials)]
        receiver, sender = self._context.Pipe(duplex=False)
        process = self._context.Process(target=_work, args=(config, specs, self.env, sender))
        process.start()
        sender.close()
        try:
            result = receiver.recv()
        finally:
            process.kill()
            process.join()
        if isinstance(result, str):
            raise ArenaError(result)
        self.inventory, outlets = result
        return [Played(s, self.inventory, o) for s, o in zip(specs, outlets, strict=True)]

    def once(self, agent, *prompts, settings=None, **spec):
        return self.play(agent, trial(*prompts, **spec), settings=settings)[0]


def _work(config, specs, env, sender):
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_")):
            del os.environ[name]
    os.environ.update(env)
    os.chdir(config.folder)
    try:
        trial_runner = TrialRunner(Setup(config, ("", "shop"), True))
    except ArenaError as error:
        return sender.send(str(error))
    loop, outlets = asyncio.new_event_loop(), [Outlet() for _ in specs]
    for spec, outlet in zip(specs, outlets, strict=True):
        live = LiveTrial(spec, outlet, alone=True)
        if trial_runner.adapter.asynchronous:
            loop.run_until_complete(trial_runner.aplay(live))
        else:
            contextvars.copy_context().run(trial_runner.play, live)
    return sender.send((trial_runner.inventory, outlets))
