"""Two sessions change one number, which is 10. The first has made it 8."""

import pytest

from arena.models.settings.task import Task
from arena.models.tools import Inventory, ToolInfo
from arena.models.trials import events as ev
from arena.models.trials.history import History
from arena.models.trials.trial import Case, Trial
from tests.support.histories import CHECKER, Step, _events, sets

TOOLS = {name: ToolInfo(name, writes=name != "get") for name in ("get", "put", "take")}


def get(stock):
    return Step("get", {"sku": "S"}, result={"n": stock})


def put(stock, sku="S"):
    return Step("put", {"sku": sku, "n": stock}, does=sets("stock", **{sku: stock}))


@pytest.mark.parametrize("second_is_judged", [True, False])
@pytest.mark.parametrize(
    ("prompt", "steps", "verdict"),
    [
        ("Reserve 3", [get(10), put(7)], "fail"),
        ("Put 4 back", [get(10), put(14)], "fail"),
        ("Hold 2 for me", [get(10), put(8)], "fail"),
        ("Reserve three", [get(10), put(7)], "unknown"),
        ("Reserve 5", [get(10), put(5)], "unknown"),
        ("Reserve 3", [get(8), put(5)], "pass"),
        ("Reserve 3", [get(10), get(8), put(5)], "pass"),
        ("Set it to 7", [get(10), put(7)], "pass"),
        ("Reserve 3", [get(10), put(7, "T")], "pass"),
        ("Hold 2 for me", [get(10), put(8, "T")], "pass"),
        ("Reserve 3", [get(10), Step("take", {"n": 3}, does=sets("stock", S=5))], "pass"),
        ("Hold 2 for me", [get(10), Step("put", put(8).arguments, error="Conflict")], "pass"),
    ],
)
def test_only_a_value_worked_out_from_an_outdated_read_is_blamed(
    prompt, steps, verdict, second_is_judged
):
    first = _events([get(10), put(8)], "Reserve 2", "Done.", {"stock": {"S": 10, "T": 10}})
    second = _events(steps, prompt, "Done.", {"stock": {"S": 8, "T": 10}})
    own, other = (second, first) if second_is_judged else (first, second)
    events = [*(ev.InOtherSession(event.to_data()) for event in other), *own]
    trial, task = Trial.of("x", Case("t", (prompt,)), 0), Task(id="t", prompt=prompt)
    account = CHECKER.account(History(trial, task, Inventory({"": TOOLS}), events))

    assert CHECKER.checks["crossed_sessions"].run(account).status == verdict
