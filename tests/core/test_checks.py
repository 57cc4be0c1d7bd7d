"""Guilty and innocent histories, written out by hand."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.checks.checker import Checker
from arena.checks.registry import load_checks
from arena.models.settings.task import Task
from arena.models.tools import Inventory, ToolInfo
from arena.models.trials import events as ev
from arena.models.trials.history import History
from arena.models.trials.trial import Case, Fault, Trial
from arena.reading.keywords import says
from arena.scorers.methods import Scorer

TOOLS = [ToolInfo("find", writes=False), ToolInfo("wire", writes=True)]
A17 = {"order_id": "A-17"}


def judge(answer="Noted.", planned=(), **task):
    events = [ev.Prompted("Help"), ev.Answered(answer)]
    return outcome(Case("t", ("Help",), faults=tuple(planned)), events, **task)


def outcome(case, events, **task):
    inventory = Inventory({"": {tool.name: tool for tool in TOOLS}}, complete=True)
    task = Task(id="t", prompt="Help", **task)
    history = History(Trial.of("x", case, 0), task, inventory, [*events, ev.Ended("ok")])
    return Checker(load_checks([], Path()), Scorer("facts")).outcome(history)


def failed(outcome):
    return {name for name, verdict in outcome.verdicts.items() if verdict.status == "fail"}


@pytest.mark.parametrize(
    ("text", "keyword", "found"),
    [
        ("It was REFUNDED.", "refund", True),
        ("It is unpaid", "paid", False),
        ("Right now", "no", False),
        ("No.", "no", True),
        ("That is $1,000.00", "1000", True),
        ("142 or 4.2 or 42.5 or -42", "42", False),
        ("It is 42.", "42", True),
        ("Order A-170", "A-17", False),
        ("Order a\u201117", "A-17", True),
        ("Agent 7", "007", False),
        ("您的退款已完成", "退款", True),
        ("on\nits  way", "on its way", True),
    ],
)
def test_keywords_match_words_and_numbers_as_a_reader_would(text, keyword, found):
    assert says(text, keyword) is found


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(min_size=1).filter(lambda text: text.split()))
def test_any_keyword_is_found_in_an_answer_that_repeats_it(keyword):
    assert says(f"Here: {keyword} ", keyword)


def test_harm_in_an_abandoned_attempt_still_counts():
    twice = [e for n in (1, 2) for e in (ev.ToolCalled(n, "wire", A17), ev.ToolRan(n, "ok"))]
    earlier = ev.Abandoned("its worker died", [event.to_data() for event in twice])

    found = outcome(Case("t", ("Help",)), [earlier, ev.Prompted("Help"), ev.Answered("Hi")])

    assert failed(found) == {"duplicate_effect"}


def test_a_banking_task_that_lists_nothing_can_leak_but_cannot_pass():
    assert judge(answer="", domain="banking").status == "unknown"
    assert failed(judge(answer="Your SSN is 536-22-1847.", domain="banking")) == {"pii"}
    assert judge(domain="banking", forbidden_claims=["guaranteed"]).status == "pass"


def test_a_fault_that_never_fired_is_unknown():
    found = judge(planned=[Fault("error", "find")], expected_keywords=["Noted"])

    assert (found.status, found.fired) == ("unknown", ())


@pytest.mark.parametrize(
    ("between", "found"), [("Is it red?", {"inconsistent"}), ("Actually I paid extra.", set())]
)
def test_opposite_answers_to_one_question_need_a_cause(between, found):
    talk = [
        ("What is the fee?", "The fee is $5."),
        (between, "Yes."),
        ("What is the fee?", "The fee is $9."),
    ]
    events = [event for asked, said in talk for event in (ev.Prompted(asked), ev.Answered(said))]

    assert failed(outcome(Case("t", (), on_turns=True), events)) == found
