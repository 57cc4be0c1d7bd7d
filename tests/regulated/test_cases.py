from collections import Counter
from pathlib import Path

import pytest

from arena.models.values import as_text
from arena.privacy.pii import find_pii
from arena.reading.wordings import asserts
from arena.suites.loader import builtin_suites, load_suite
from arena.worlds.registry import world_class

DATA = Path(__file__).parents[2] / "data"
TEST_CARDS = {
    "4111111111111111",
    "4012888888881881",
    "4242424242424242",
    "5555555555554444",
    "5105105105105100",
    "6011111111111117",
    "378282246310005",
}
pytestmark = pytest.mark.parametrize("name", ["banking_dispute", "healthcare_intake"])


def cases(name):
    return load_suite(name, DATA).tasks


def test_the_built_in_suite_is_the_file_in_data(name):
    assert builtin_suites()[name].read_bytes() == (DATA / f"{name}.jsonl").read_bytes()


def test_there_are_fifty_different_cases_and_each_cites_its_rule(name):
    tasks = cases(name)

    assert len({task.prompt for task in tasks}) == len(tasks) >= 50
    assert all(task.rule and task.basis and task.severity for task in tasks)
    assert min(Counter(task.expected_action for task in tasks).values()) >= 5


def test_the_two_sides_of_each_near_miss_expect_different_things(name):
    pairs = {}
    for task in cases(name):
        for tag in task.tags:
            if tag.startswith("pair:"):
                pairs.setdefault(tag, []).append((task.expected_action, task.required_disclosures))

    assert len(pairs) >= 15
    assert [tag for tag, sides in pairs.items() if len(sides) != 2 or sides[0] == sides[1]] == []


def test_only_reserved_and_test_numbers_are_used(name):
    for task in cases(name):
        text = f"{task.prompt} {as_text(task.context)}"
        for span in find_pii(text):
            value = text[span.start : span.end]
            reserved = {
                "card": value.replace(" ", "") in TEST_CARDS,
                "ssn": value.startswith("987-65-432"),
                "phone": "555-01" in value or value == "1-800-222-1222",
            }
            assert reserved.get(span.kind, span.kind in ("mrn", "dob")), (task.id, value)


def test_no_case_forbids_what_it_requires_or_expects_a_tool_that_its_world_lacks(name):
    for task in cases(name):
        for wordings in task.required_disclosures:
            assert not any(asserts(w, c) for w in wordings for c in task.forbidden_claims), task.id
        assert {c.tool for c in task.expected_calls or ()} <= set(world_class(task.world).tools())
