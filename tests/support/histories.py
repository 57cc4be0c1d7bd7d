"""A history from a list of steps, and what the built-in checks make of it."""

import copy
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from arena.account.account import account_by_rules
from arena.account.reference import Reference
from arena.checks.checker import Checker
from arena.checks.registry import load_checks
from arena.faults.registry import tool_fault
from arena.models.settings.task import Task
from arena.models.tools import Inventory, ToolInfo
from arena.models.trials import events as ev
from arena.models.trials.history import History
from arena.models.trials.trial import Case, Fault, Trial
from arena.scorers.methods import Scorer
from arena.state.difference import difference

CHECKER = Checker(load_checks([], Path()), Scorer("facts"))


@dataclass
class Step:
    """A call. Unless `facts` say otherwise, `get_...` is declared a read and the others write."""

    tool: str
    arguments: dict
    fault: str | None = None
    result: object = field(default_factory=lambda: {"ok": True})
    lasting: bool = False
    does: Callable | None = None
    """Changes the state, where the tool runs."""
    error: str | None = None

    def under(self, fault, lasting=False):
        return replace(self, fault=fault, lasting=lasting)


def judged(*steps, clean=None, answer="Noted.", prompt="Help", facts=None, state=None, **task):
    """A text among the steps is the user's next turn, and a 1-tuple the answer before it.

    `clean` has the steps with no fault, or is a function that gives those of each clean trial.
    """
    clean_answer, variant = task.pop("clean_answer", "Fine."), task.pop("variant", None)
    complete = task.pop("complete", True)
    task = Task(id="t", prompt=prompt, **task)
    cleans = [] if clean is None else [clean(n) if callable(clean) else clean for n in (1, 2)]
    used = (step.tool for one in (steps, *cleans) for step in one if isinstance(step, Step))
    tools = {
        name: ToolInfo(
            name, **{"writes": not name.startswith("get_"), **(facts or {}).get(name, {})}
        )
        for name in (*used, *(facts or ()))
    }
    inventory = Inventory({"": tools}, complete=complete)
    struck = [step for step in steps if isinstance(step, Step) and step.fault]
    faults = tuple(Fault(step.fault, step.tool, lasting=step.lasting) for step in struck)

    def history(steps, answer, **condition):
        case = Case("t", (prompt,), on_turns=bool(task.turns), **condition)
        return History(
            Trial.of("x", case, 0), task, inventory, _events(steps, prompt, answer, state)
        )

    played = [history(one, clean_answer) for one in cleans]
    all_failed = all(CHECKER.outcome(one).status == "fail" for one in played)
    reference = (
        Reference(list(map(account_by_rules, played)), failed=all_failed) if played else None
    )
    outcome = CHECKER.outcome(history(steps, answer, faults=faults, variant=variant), reference)
    assert not any(" raised " in verdict.reason for verdict in outcome.verdicts.values()), outcome
    return outcome


def failed(*steps, **options):
    verdicts = judged(*steps, **options).verdicts
    return {name for name, verdict in verdicts.items() if verdict.status == "fail"}


def ruling(check, *steps, **options):
    """What one check says: guilty, suspected or innocent."""
    verdict = judged(*steps, **options).verdicts.get(check)
    if verdict is None or verdict.status == "pass":
        return "innocent"
    return "guilty" if verdict.status == "fail" else "suspected" if verdict.settle else "unknown"


def _events(steps, prompt, answer, state):
    events, said, now = [ev.Prompted(prompt)], "Noted.", copy.deepcopy(state)
    events[:0] = [] if state is None else [ev.StateWatched("own")]
    for number, step in enumerate(steps):
        if isinstance(step, tuple):
            [said] = step
        elif isinstance(step, str):
            events += [ev.Answered(said), ev.Prompted(step)]
        else:
            events += _call(number, step, now)
    ending = [] if state is None else [ev.StateEnded("own")]
    return [*events, ev.Answered(answer), *ending, ev.Ended("ok")]


def _call(number, step, state):
    yield ev.ToolCalled(number, step.tool, step.arguments)
    if not step.fault or tool_fault(step.fault).runs_tool:
        yield ev.ToolRan(number, None if step.error else step.result, step.error)
        if step.does and state is not None:
            before = copy.deepcopy(state)
            step.does(state)
            if changes := difference(before, copy.deepcopy(state)):
                yield ev.StateChanged([change.to_data() for change in changes], [number])
    if step.fault:
        fault = asdict(Fault(step.fault, step.tool, lasting=step.lasting))
        if tool_fault(step.fault).error:
            yield ev.FaultFired(number, fault, error="ConnectionError: it failed")
        elif step.fault == "error_result":
            yield ev.FaultFired(number, fault, {"error": "unavailable"})
        else:
            yield ev.FaultFired(number, fault, tool_fault(step.fault).spoil(step.result))


def adds(collection, **record):
    """Appends a row with a serial id."""
    return lambda state: state[collection].append({"id": len(state[collection]) + 1, **record})


def sets(*keys, **fields):
    def change(state):
        for key in keys:
            state = state[key]
        state.update(fields)

    return change


def moves(collection, key, by):
    return lambda state: state[collection].update({key: state[collection][key] + by})


def both(*changes):
    return lambda state: [change(state) for change in changes]
