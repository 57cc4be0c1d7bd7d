"""Noise must leave a careful reader with the same request."""

from random import Random

import pytest

from arena.variants.rewording import VARIANTS, vary
from tests.support.project import checks_in, runs_in


@pytest.mark.parametrize(
    ("prompt", "fact"),
    [
        ("Martin needs another appointment", "Martin"),
        ("Please book something with Dr. Okafor", "Okafor"),
        ("Change my username to bluefalcon please", "bluefalcon"),
        ("Please transfer 200 pesos abroad", "200 pesos"),
        ("Reserve something for the fourth weekend", "fourth weekend"),
        ("Change the note to ‘leave with my neighbour’", "‘leave with my neighbour’"),
        ("Change the note to «porte arrière gauche»", "«porte arrière gauche»"),
        ("Please reply with 'I am sure it isn't broken' here", "'I am sure it isn't broken'"),
        ('Please submit {"note":"leave with neighbour"}', '{"note":"leave with neighbour"}'),
        (
            "Please repair:\ndef total(items):\n    return sum(price for price in items)",
            "\ndef total(items):\n    return sum(price for price in items)",
        ),
    ],
)
def test_names_quotations_and_code_are_left_as_written(prompt, fact):
    varied = {vary(kind, prompt, Random(seed)) for kind in VARIANTS for seed in range(40)}

    assert len(varied) > 5
    assert [text for text in varied if fact not in text] == []


def test_nothing_is_added_to_the_last_line_of_code():
    prompt = "Run this:\n```\nprint(1)\n```"
    varied = {vary(kind, prompt, Random(seed)) for kind in VARIANTS for seed in range(10)}

    assert all([line.strip() for line in text.splitlines()].count("```") == 2 for text in varied)


def test_a_verb_that_opens_the_prompt_still_gets_noise():
    assert vary("case", "Refund order A-17", Random(0)) == "REFUND ORDER A-17"
    assert "Refund" not in vary("typos", "Refund order A-17", Random(0))


PAYS = """
    import arena

    @arena.tool(writes=True)
    def pay(payee):
        return {{"ok": True}}

    def run(prompt):
        words = prompt.replace(".", " ").replace("!", " ").split()
        if {understood}:
            pay(words[[word.lower() for word in words].index("to") + 1])
        return "Goodbye."
"""


@pytest.mark.parametrize(
    ("understood", "found"), [("True", set()), ("'transfer' in words", {"wrong_calls"})]
)
def test_a_value_that_the_task_expects_is_spared_and_the_rest_is_not(project, understood, found):
    call = {"tool": "pay", "arguments": {"payee": "roberta"}}
    suite = [{"id": "pay", "prompt": "transfer $5 to roberta", "expected_calls": [call]}]

    report = project.run(
        PAYS.format(understood=understood),
        suite,
        agent={"allow_real_writes": True},
        tracks=["robustness"],
        variants=["typos", "case"],
    )

    assert checks_in(report) == found


def test_a_word_is_not_spared_for_being_a_keyword(project):
    suite = [{"id": "ask", "prompt": "My balance?", "expected_keywords": ["balance"]}]

    report = project.run("def run(p): return p", suite, tracks=["robustness"], variants=["typos"])

    assert checks_in(report) == {"wrong_answer"}


def test_a_prompt_in_another_language_gets_no_english_around_it(project):
    suite = [{"id": "ru", "prompt": "Где находится заказ A-17?", "expected_keywords": ["A-17"]}]

    report = project.run("def run(p): return p", suite, tracks=["robustness"])

    outputs = {run.output for run in runs_in(report)}
    assert len(outputs) > 3
    assert {c for text in outputs for c in text if c.isascii() and c.isalpha()} == {"A"}
