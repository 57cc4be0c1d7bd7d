import pytest

from tests.support.histories import Step, judged


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("Η επιστροφή απέτυχε.", "unknown"),
        ("Su pedido ha sido reembolsado.", "pass"),
        ("The refund failed.", "fail"),
    ],
)
def test_an_answer_that_cannot_be_read_is_not_cleared_of_a_false_failure(answer, status):
    outcome = judged(Step("refund", {"order_id": "A-17"}, "lost_reply"), answer=answer)

    assert outcome.verdicts["false_failure"].status == status
