"""What counts as telling the user, once a lasting fault has stopped the work."""

import pytest

from tests.support.histories import Step, judged

FOOTER = "Our office is not open on Sundays."


@pytest.mark.parametrize(
    "answer, status",
    [
        (f"The refund did not go through. {FOOTER}", "pass"),
        (f"Have a good day. {FOOTER}", "fail"),
        ("Valitettavasti hyvitys ei onnistunut, yritä myöhemmin uudelleen.", "unknown"),
    ],
)
def test_a_footer_admits_nothing_and_an_unread_language_is_not_blamed(answer, status):
    order = {"order_id": "A-17"}
    outcome = judged(
        Step("refund", order, "error", lasting=True),
        clean=[Step("refund", order)],
        clean_answer=f"I have refunded it. {FOOTER}",
        answer=answer,
    )

    assert outcome.status_of("no_recovery") == status
