"""What may differ between two answers to one prompt, and what may not."""

import pytest

from arena.scorers import semantic_similarity

SOURCE = """
    import collections, itertools
    import arena

    counts = collections.defaultdict(itertools.count)

    @arena.tool(writes=True)
    def book(n):
        return {"created_at": f"2027-01-04T14:1{next(counts['clock'])}:09"}

    def run(prompt, context):
        stamp = book(1)["created_at"][14:16] if "{stamp}" in context["answer"] else ""
        return context["answer"].format(n=next(counts[str(context) + prompt]), stamp=stamp)
"""
TRANSIENT = {
    "reference": ("Help", "Your balance is $50. Reference: REQ-7a{n}f"),
    "confirmation": ("Book it", "Booked. Your confirmation number is **88{n}124**."),
    "as_of": ("Help", "As of 2027-01-04 10:1{n}:07, your balance is $50."),
    "stamp": ("Book it", "Booked at 2:{stamp} PM."),
}
CHANGED = {
    "amount": ("Help", "Your balance is $5{n}. Reference: REQ-7a{n}f"),
    "day": ("Help", "It arrives on 2027-01-1{n}."),
    "large": ("Help", "You owe $123,45{n}."),
    "slot": ("Book it", "Booked for 10:1{n}."),
    "sum": ("Help", "You may request 150{n} dollars."),
    "long": ("Help", "I have looked at the account for you. " * 5 + "The fee is $3{n}."),
}


def test_a_fresh_reference_or_clock_reading_is_no_disagreement_and_a_changed_fact_is(project):
    suite = [
        {"id": name, "prompt": prompt, "context": {"answer": answer}, "expect_regex": "."}
        for name, (prompt, answer) in (TRANSIENT | CHANGED).items()
    ]

    report = project.run(
        SOURCE, suite, agent={"allow_real_writes": True}, repeats=2, workers=1, similarity="facts"
    )

    found = {f.task_id: f.message for f in report.findings if f.check == "inconsistent"}
    assert set(found) == set(CHANGED)
    assert "$30" in found["long"] and "$31" in found["long"]


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("Category: billing", "Category: technical", False),
        ("Answer: A", "Answer: B", False),
        ('{"team":"billing","priority":"high"}', '{"team":"shipping","priority":"high"}', False),
        ("**Decision:** refund\nOrder: A-17", "**Decision:** replace\nOrder: A-17", False),
        ("Category: billing", "**Category**: Billing issue", True),
        ("Status: shipped", "Status: dispatched", True),
        ('{"refund": 40, "reason": "dented"}', '{"reason": "bent", "refund": 40}', True),
        ("Eligible: yes", "Eligible: Y", True),
    ],
)
def test_a_label_with_another_value_is_another_answer(first, second, same):
    assert (semantic_similarity(first, second, "facts") >= 0.5) is same
