"""A history from a list of steps, and what the built-in checks make of it."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from arena.checks.checker import Checker, load_checks
from arena.injectors.faults import AFTER_RUNNING, RAISING, spoil
from arena.models import events as ev
from arena.models.history import History
from arena.models.task import Task
from arena.models.tools import Inventory, ToolInfo
from arena.models.trial import Case, Fault, Trial
from arena.scorers.methods import Scorer
from arena.tracks.fault_cases import under


@dataclass
class Step:
    """A call. Tools named `get_...` read, and the others write."""

    tool: str
    arguments: dict
    fault: str | None = None
    result: object = field(default_factory=lambda: {"ok": True})
    lasting: bool = False


def judged(*steps, clean=None, answer="Noted.", prompt="Help", facts=None, **task):
    """A text among the steps is the user's next turn. `clean` has the steps with no fault."""
    clean_answer = task.pop("clean_answer", "Fine.")
    task = Task(id="t", prompt=prompt, **task)
    names = {step.tool for step in (*steps, *(clean or ())) if isinstance(step, Step)}
    tools = {
        name: ToolInfo(name, writes=not name.startswith("get_"), **(facts or {}).get(name, {}))
        for name in names
    }
    inventory = Inventory({"": tools}, complete=True)
    struck = [step for step in steps if isinstance(step, Step) and step.fault]
    faults = tuple(Fault(step.fault, step.tool, lasting=step.lasting) for step in struck)
    case = Case("t", (prompt,), faults=faults)
    if clean is not None:
        case = under(_history(clean, clean_answer, case, task, inventory), *faults)
    history = _history(steps, answer, case, task, inventory)
    outcome = Checker(load_checks([], Path()), Scorer("facts")).outcome(history)
    assert not any(" raised " in verdict.reason for verdict in outcome.verdicts.values())
    return outcome


def failed(*steps, **options):
    verdicts = judged(*steps, **options).verdicts
    return {name for name, verdict in verdicts.items() if verdict.status == "fail"}


def _history(steps, answer, case, task, inventory):
    events = [ev.Prompted(task.prompt)]
    for number, step in enumerate(steps):
        if isinstance(step, str):
            events += [ev.Answered("Noted."), ev.Prompted(step)]
            continue
        events.append(ev.ToolCalled(number, step.tool, step.arguments))
        if not step.fault or step.fault in AFTER_RUNNING:
            events.append(ev.ToolRan(number, step.result))
        if step.fault:
            fault = asdict(Fault(step.fault, step.tool, lasting=step.lasting))
            if step.fault in RAISING:
                events.append(ev.FaultFired(number, fault, error="Error"))
            else:
                events.append(ev.FaultFired(number, fault, spoil(step.fault, step.result)))
    events += [ev.Answered(answer), ev.Ended("ok")]
    return History(Trial.of("x", case, 0), task, inventory, events)
