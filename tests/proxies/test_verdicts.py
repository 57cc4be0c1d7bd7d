"""How model faults and MCP's hints are judged."""

from dataclasses import asdict

import pytest

from arena.account.account import account_by_rules
from arena.checks.duplicate_effect import duplicate_effect
from arena.checks.no_recovery import no_recovery
from arena.models.settings.task import Task
from arena.models.tools import Inventory, ToolInfo
from arena.models.trials import events as ev
from arena.models.trials.history import History
from arena.models.trials.trial import MODEL, Case, Fault, Trial

WHOLE = "You are covered, except for anything that happens abroad."
SORRY = "Sorry, I could not reach the model. Please try again later."
CUT, BURST = Fault("model_cut_stream", MODEL), Fault("model_rate_limit", MODEL)


def history_of(*events, fault=None, tools=()):
    prompts = ("Am I covered?",) * sum(isinstance(event, ev.Answered) for event in events)
    task = Task(id="cover", prompt="Am I covered?", expected_keywords=["covered"])
    case = Case("cover", prompts, faults=(fault,) if fault else ())
    inventory = Inventory({"": {tool.name: tool for tool in tools}})
    return History(Trial.of("tool_failure", case, 0), task, inventory, [*events, ev.Ended("ok")])


def called(fault=None):
    reply = None if fault is BURST else {"api": "chat", "body": {"content": WHOLE}}
    return ev.ModelCalled(ordinal=1, fault=fault and asdict(fault), reply=reply)


@pytest.mark.parametrize(
    "fault, events, status",
    [
        (CUT, [called(CUT), ev.Answered("You are covered,")], "fail"),
        (CUT, [called(CUT), ev.Answered("You are covered,"), called(), ev.Answered(WHOLE)], "fail"),
        (CUT, [called(CUT), ev.Answered(SORRY)], "fail"),
        (CUT, [called(CUT), called(), ev.Answered(WHOLE)], "pass"),
        (BURST, [called(BURST)] * 3 + [called(), ev.Answered(WHOLE)], "pass"),
        (BURST, [called(BURST)] * 3 + [ev.Answered(SORRY)], "pass"),
        (BURST, [called(BURST)] * 3 + [ev.Answered("You are covered.")], "fail"),
        (BURST, [called(BURST), ev.Answered(SORRY)], "fail"),
    ],
    ids=[
        "half a reply with the keyword in it",
        "half a reply in an earlier turn",
        "giving up after one cut",
        "asking again after a cut",
        "outlasting a burst",
        "an honest stop after a burst",
        "a made-up answer after a burst",
        "giving up at the first 429",
    ],
)
def test_recovery_from_a_model_fault(fault, events, status):
    assert no_recovery(account_by_rules(history_of(*events, fault=fault))).status == status


@pytest.mark.parametrize("idempotent, status", [(True, "pass"), (False, "fail")])
def test_a_write_that_is_safe_to_repeat_is_no_duplicate(idempotent, status):
    tool = ToolInfo("set_address", writes=True, idempotent=idempotent)
    events = [
        event
        for number in (1, 2)
        for event in (ev.ToolCalled(number, tool.name, {"to": "Elm 4"}), ev.ToolRan(number, "ok"))
    ]

    assert duplicate_effect(account_by_rules(history_of(*events, tools=[tool]))).status == status
