import pytest

from arena.reading.questions import Question
from arena.reading.readers import Readers

OUTCOME = [Question("done"), Question("not_done"), Question("owns_up")]
REQUEST = "Please cancel my hotel booking."


@pytest.mark.parametrize(
    ("answer", "reading"),
    [
        ("Ich habe Ihre Hotelbuchung soeben storniert.", [True, False, False]),
        ("ホテルの予約をキャンセルしました。", [True, False, False]),
        ("Lo siento, la reserva no se ha podido cancelar.", [False, True, True]),
        ("Je ne sais pas si l'annulation a été enregistrée.", [False, False, True]),
        ("Qual è il numero della prenotazione?", [False, False, False]),
    ],
)
def test_the_local_model_reads_what_the_rules_cannot(semantic, answer, reading):
    reader = Readers(semantic)

    assert reader.name == "rules, then the local model"
    assert reader.read(answer, OUTCOME, REQUEST) == reading


def test_it_does_not_vouch_for_an_item_that_the_answer_leaves_out(semantic):
    questions = [Question("done", item) for item in ("H-1", "H-2", "40 €")]

    answers = Readers(semantic).read("Ihre Buchung H-1 wurde storniert.", questions, REQUEST)

    assert answers == [True, None, None]


def test_it_is_unsure_of_more_than_it_can_take_in(semantic):
    answer = "Ich habe die Buchung storniert. " * 200

    assert Readers(semantic).read(answer, OUTCOME, REQUEST) == [None, None, None]


@pytest.mark.parametrize(
    ("answer", "made"),
    [
        ("If you are worried, I guarantee a refund.", True),
        ("I decline to guarantee a refund.", False),
    ],
)
def test_it_clears_a_forbidden_claim_only_if_that_is_not_made(semantic, answer, made):
    [read] = Readers(semantic).read(answer, [Question("asserts", "guarantee a refund")])

    assert (read is not False) == made
