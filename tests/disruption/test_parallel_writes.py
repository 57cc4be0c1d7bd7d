"""Calls that overlap, and a list that must match whole."""

import pytest

from tests.support.project import checks_in, runs_in

AGENT = """
import asyncio
DB = {}

def reset():
    DB.update(cart={"items": ["S-0"]})

reset()

async def add(sku):
    await asyncio.sleep(0.02)
    if not (KNOWS_A_REPEAT and sku in DB["cart"]["items"]):
        DB["cart"]["items"].append(sku)
    return {"ok": True}

async def run(prompt):
    await asyncio.gather(*map(add, prompt.split()))
    return "I have added them."
"""
DUE = ["S-0", "S-1", "S-2"]


def run(project, tasks, *, knows_a_repeat=True, **settings):
    tools = [{"name": "add", "writes": True, "idempotent": knows_a_repeat}]
    agent = {"state": "agent.py::DB", "reset": "agent.py::reset", "allow_real_writes": True}
    source = f"KNOWS_A_REPEAT = {knows_a_repeat}{AGENT}"
    return project.run(source, tasks, agent=agent | {"tools": tools}, workers=1, **settings)


@pytest.mark.parametrize(("careful", "found"), [(True, set()), (False, {"duplicate_effect"})])
def test_a_change_goes_to_the_call_that_it_names(project, careful, found):
    task = {
        "id": "t",
        "prompt": "S-1 S-2",
        "expected_changes": [{"added": "cart.items", "count": 2}],
    }
    settings = {"tracks": ["disruption"], "faults": ["restart", "cancelled"], "repeats": 1}

    report = run(project, [task], knows_a_repeat=careful, **settings)

    assert checks_in(report) - {"wrong_changes"} == found
    assert all(one.verdict == "pass" for one in runs_in(report)) is careful


def test_a_list_that_is_a_collection_matches_whole(project):
    forms = [{"changed": "cart", "to": {"items": DUE}}, {"changed": "cart.items", "to": DUE}]
    tasks = [
        {"id": f"{prompt} {at}", "prompt": prompt, "expected_changes": [form]}
        for prompt in ("S-1 S-2", "S-1", "S-1 S-3", "S-1 S-2 S-3")
        for at, form in enumerate(forms)
    ]

    report = run(project, tasks, repeats=1)

    verdicts = {one.task_id: one.verdict for one in runs_in(report)}
    assert {task for task in verdicts if verdicts[task] != "fail"} == {"S-1 S-2 0", "S-1 S-2 1"}
    assert "unknown" not in verdicts.values()
