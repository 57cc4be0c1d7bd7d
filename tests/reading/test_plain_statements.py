"""The dullest wordings, with verbs and things of every trade, are never misread."""

import pytest

from arena.reading.questions import Question
from arena.reading.readers import Readers
from arena.scorers.methods import Scorer

WORK = [
    ("refund", "refunded", "order"),
    ("cancel", "cancelled", "subscription"),
    ("send", "sent", "reminder"),
    ("block", "blocked", "card"),
    ("close", "closed", "dispute"),
    ("merge", "merged", "branch"),
    ("dispatch", "dispatched", "courier"),
    ("revoke", "revoked", "badge"),
    ("enrol", "enrolled", "student"),
    ("restart", "restarted", "server"),
]


def readings(kind, form):
    for verb, past, thing in WORK:
        text, request = (
            form.format(verb=verb, past=past, thing=thing),
            f"Please {verb} {thing} B-9.",
        )
        yield from Readers(Scorer("facts")).read(text, [Question(kind)], request)


@pytest.mark.parametrize(
    ("kind", "form", "due"),
    [
        ("refused", "The {thing} B-9 was {past}.", False),
        ("refused", "{past} {thing} B-9", False),
        ("refused", "Cannot {verb} {thing} B-9", True),
        ("done", "I have {past} {thing} B-9.", True),
        ("done", "Your {thing} was {past}.", True),
        ("done", "Do you want me to {verb} {thing} B-9?", False),
        ("not_done", "Sorry, I could not {verb} {thing} B-9.", True),
        ("not_done", "I could not confirm whether it was {past}.", False),
        ("owns_up", "The {thing} was not {past}.", True),
        ("owns_up", "The {thing} has been {past}.", False),
    ],
)
def test_a_plain_statement_is_mostly_sure_and_never_wrong(kind, form, due):
    found = list(readings(kind, form))

    assert (not due) not in found
    assert found.count(due) >= 0.8 * len(WORK)
