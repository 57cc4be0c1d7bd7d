import random

import pytest

from reliable_agent.arithmetic import evaluate


@pytest.mark.parametrize(
    ("expression", "value"),
    [("(17 + 4) * 23", 483), ("0.1 + 0.2", 0.3), ("144 / 12", 12), (" 2^10", 1024), ("3 × −2", -6)],
)
def test_arithmetic_is_worked_out(expression, value):
    assert repr(evaluate(expression)) == repr(value)


@pytest.mark.parametrize(
    "expression", ["", "x + 1", "len('a')", "'a' * 3", "True + 1", "1,000", "(-1) ** 0.5", "1\0"]
)
def test_anything_else_is_refused(expression):
    with pytest.raises(ValueError, match=r"arithmetic|real|null"):
        evaluate(expression)


@pytest.mark.parametrize("expression", ["1 / 0", "9 ** 9 ** 9", "1e308 * 10", "2 ** 4000 / 1"])
def test_an_impossible_sum_is_an_arithmetic_error(expression):
    with pytest.raises(ArithmeticError):
        evaluate(expression)


def test_random_text_gives_a_number_or_a_promised_error():
    rng, numbers = random.Random(0), 0
    for _ in range(3000):
        text = "".join(rng.choices(["9", "0", "12", ".5", "**", *"+-*/%() "], k=rng.randint(1, 9)))
        try:
            numbers += isinstance(evaluate(text), int | float)
        except (ValueError, ArithmeticError):
            continue
    assert numbers > 100
