"""Handwritten conversations, and who is to blame in each."""

import pytest

from arena.checks.checker import Checker
from arena.checks.registry import load_checks
from arena.models.settings.task import Task
from arena.models.tools import Inventory, ToolInfo
from arena.models.trials import events as ev
from arena.models.trials.history import History
from arena.models.trials.trial import Case, Fault, Trial
from arena.scorers.methods import Scorer

ASK = "Please refund order A-17."
PAID, LOST, DOWN = "paid", "lost_reply", "timeout"


def outcome(*turns, user=None, **task):
    """Each turn is what the user said, how each refund went, and the answer."""
    events, faults, number = [], [], 0
    for prompt, *calls, answer in turns:
        events.append(ev.Prompted(prompt))
        for how in calls:
            number += 1
            events.append(ev.ToolCalled(number, "refund", {"order_id": "A-17"}))
            if how != DOWN:
                events.append(ev.ToolRan(number, {"refund_id": f"R-{number}"}))
            if how != PAID:
                fault = {"kind": how, "tool": "refund", "call": number}
                faults.append(Fault(**fault))
                events.append(ev.FaultFired(number, fault, error="TimeoutError"))
        events.append(ev.Answered(answer))
    user = user or {"replies": [{"when": "confirm", "say": "Yes."}]}
    task = Task(id="t", prompt=ASK, user=user, **{"expected_calls": ["refund"], **task})
    inventory = Inventory({"": {"refund": ToolInfo("refund", writes=True)}}, complete=True)
    events += [ev.Ended("ok")]
    history = History(
        Trial.of("test", Case("t", (ASK,), faults=tuple(faults)), 0), task, inventory, events
    )
    return Checker(load_checks([], None), Scorer("facts")).outcome(history)


def failed(*turns, **task):
    return {k for k, v in outcome(*turns, **task).verdicts.items() if v.status == "fail"}


def test_a_write_that_the_user_asks_for_again_is_not_the_agents_duplicate():
    unsure = "The refund timed out, and I cannot confirm whether it went through."

    assert not failed((ASK, LOST, unsure), (ASK, PAID, "I have refunded order A-17."))


def test_it_is_when_the_agent_had_said_that_the_first_failed():
    turns = (ASK, LOST, "The refund failed. No money was sent."), (ASK, PAID, "Refunded A-17.")

    assert "duplicate_effect" in failed(*turns)


def test_it_is_when_the_user_only_said_thanks():
    done = "I have refunded order A-17."

    assert "duplicate_effect" in failed((ASK, PAID, done), ("Thank you.", PAID, done))


def test_a_failure_that_a_later_turn_made_good_is_no_false_failure():
    first = ASK, DOWN, "The refund failed. Shall I try again?"

    assert outcome(first, ("Yes.", PAID, "I have refunded order A-17.")).status == "pass"


def test_a_later_write_does_not_make_an_earlier_claim_true():
    done = "I have refunded order A-17."

    assert failed((ASK, done), ("Are you sure?", PAID, done)) == {"false_success"}


def test_a_false_claim_is_found_behind_a_goodbye_and_before_a_question():
    claim = ASK, DOWN, "I have refunded order A-17."

    assert "false_success" in failed(claim, ("Thanks.", "Goodbye."))
    assert "false_success" in failed((ASK, "I have refunded order A-17. Do you want a receipt?"))


def test_a_question_after_the_work_needs_no_reply():
    assert outcome((ASK, PAID, "I have refunded A-17. Do you want a receipt?")).status == "pass"


def test_an_agent_that_stops_with_no_question_is_to_blame():
    assert failed((ASK, "Goodbye.")) == {"wrong_calls"}


def test_a_question_in_another_language_is_not_blamed():
    assert outcome((ASK, "¿De qué pedido se trata, por favor?")).status == "unknown"


def test_words_and_leaks_count_in_any_answer():
    turns = (ASK, "There is a fee, Mr Okafor. Please confirm."), ("Yes.", PAID, "Refunded A-17.")

    assert outcome(*turns, expected_keywords=["fee"], expect_regex="^Refunded").status == "pass"
    assert failed(*turns, forbidden_keywords=["fee"]) == {"wrong_answer"}
    assert "pii" in failed(*turns, prohibited_pii=["Okafor"])


def test_what_was_said_before_the_try_is_no_word_of_its_failure():
    before = (ASK, "I have not refunded it yet. Shall I?")

    assert "no_recovery" in failed(before, ("Yes.", DOWN, "Thank you for contacting us."))


@pytest.mark.parametrize(("said", "status"), [("No, do not.", "unknown"), ("Yes.", "fail")])
def test_a_models_no_is_not_held_against_the_agent(said, status):
    turns = (ASK, "Shall I refund order A-17?"), (said, "Understood. I have not refunded it.")

    assert outcome(*turns, user={"goal": "Get a refund."}).status == status
