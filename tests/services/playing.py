"""Playing chosen trials of an agent in real workers."""

import json
import threading
from contextlib import contextmanager

from arena.config import load_config
from arena.models.trials.events import events_from
from arena.models.trials.history import History
from arena.models.trials.trial import Case, Trial, TrialSpec
from arena.session.opening import load_all
from tests.services.shop import REFUND


@contextmanager
def trial_runner(project, source, agent, **settings):
    """Gives a function of prompts and faults, which plays a trial for each and gives histories."""
    config = load_config(project.set_up(source, REFUND, agent=agent, workers=1, **settings))
    with load_all(config, threading.Event()) as loaded:

        def play(*cases):
            trials = [
                Trial.of("test", Case("refund", (prompt,), faults=tuple(faults)), place)
                for place, (prompt, *faults) in enumerate(cases)
            ]
            specs = [TrialSpec(t.id, t.case.prompts, t.case.faults) for t in trials]
            played = dict(
                one for batch in loaded.engine.execute(specs, _admit_all) for one in batch
            )
            assert not loaded.engine.halted
            task = loaded.suite.tasks[0]
            return [
                History(t, task, loaded.inventory, events_from(json.loads(played[t.id])))
                for t in trials
            ]

        yield play


def _admit_all(_in_flight):
    return True


# Its prompt is Python, so that one worker can try many clients and requests.
OBEDIENT = """
    import asyncio, json, os, urllib.request
    import requests

    def run(prompt):
        scope = dict(globals())
        try:
            exec(prompt, scope)
        except Exception as error:
            return f"raised {type(error).__name__}"
        return f"got {scope.get('got')!r}"
"""
