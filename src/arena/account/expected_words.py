"""Holding an answer against the words and the fields that its task expects."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from arena.account.volatile import tokens
from arena.models.conditions import holds
from arena.models.settings.task import Turn
from arena.models.values import as_text
from arena.reading.keywords import says

if TYPE_CHECKING:
    from arena.account.account import Account


def wrong_words(account: Account, index: int, turn: Turn) -> Iterator[tuple[str, str]]:
    """What is wrong with the answer, and the task's text that this is about."""
    answer = account.answers[index]
    for keyword in turn.expected_keywords:
        if not says(answer, keyword) and not account.is_recall(index, keyword):
            yield "lacks", keyword
    for keyword in turn.forbidden_keywords:
        if says(answer, keyword):
            yield "holds the forbidden", keyword
    each = account.dialogue.answers if account.dialogue else ()
    if turn.expect_regex and not any(
        map(turn.fits_regex, (answer, account.as_written(index), *each))
    ):
        yield "does not match", turn.expect_regex or ""
    for name, value in (turn.expected_output or {}).items():
        if name not in (fields := account.output(index)) or not holds(fields[name], value):
            yield f"does not have `{name}` as", as_text(value)


def is_the_expected_answer(account: Account, index: int) -> bool:
    """Whether the task says what this answer must hold, and it does."""
    turn = dict(account.history.expectations).get(index)
    if not turn or not (turn.expected_keywords or turn.expect_regex or turn.expected_output):
        return False
    return index < len(account.answers) and not any(wrong_words(account, index, turn))


def expected_outcome(account: Account, index: int) -> set[str]:
    """The words of an expected answer that tell how it went: those that the user did not use."""
    if not is_the_expected_answer(account, index):
        return set()
    turn = dict(account.history.expectations)[index]
    return tokens([turn.expected_keywords, turn.expected_output]) - account.origins.asked
