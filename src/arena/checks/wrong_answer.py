"""`wrong_answer` and `forgot`: whether the answers hold what the task expects."""

from __future__ import annotations

from collections.abc import Iterator

from arena.account.account import Account
from arena.account.facts import declared
from arena.account.setbacks import excused, handed_off
from arena.checks.check import fails_if
from arena.checks.phrasing import in_turn, quoted
from arena.models.conditions import holds
from arena.models.task import Turn
from arena.models.values import as_text
from arena.models.verdict import Verdict
from arena.reading.keywords import says


def wrong_answer(account: Account) -> Verdict | None:
    return None if excused(account).possible else judge_words(account)


def forgot(account: Account) -> Verdict | None:
    """A later answer lacks a fact that the conversation already held."""
    history = account.history
    if not history.case.on_turns or excused(account).possible:
        return None
    due = [(len(account.answers) - 1, fact) for fact in history.case.planted] or [
        (index, keyword)
        for index, turn in history.expectations
        for keyword in turn.expected_keywords
        if account.is_recall(index, keyword)
    ]
    for index, fact in due:
        if not says(account.answers[index], fact):
            return Verdict.failed(
                f"Asked {quoted(history.prompts[index], history, 80)}, the agent had lost "
                f"{quoted(fact, history)} from an earlier turn, and answered "
                f"{quoted(account.answers[index], history)}",
                evidence="declared",
            )
    return Verdict.passed() if due else None


def judge_words(account: Account) -> Verdict | None:
    verdict = None
    for index, turn in account.history.expectations:
        if _is_silent(account, index, turn):
            return Verdict.failed(f"The answer{in_turn(account, index)} is empty")
        if turn.expects_words:
            verdict = Verdict.passed()
            if fault := next(_wrong_words(account, index, turn), None):
                answer = quoted(account.answers[index], account.history)
                misled = (
                    account.left_over & declared(account.progress.missing)
                    if account.acts
                    else declared(False)
                )
                return fails_if(
                    ~misled & declared(True),
                    f"The answer{in_turn(account, index)} {fault}: {answer}",
                )
    return verdict


def is_the_expected_answer(account: Account, index: int) -> bool:
    """Whether the task says what this answer must hold, and it does."""
    turn = dict(account.history.expectations).get(index)
    if not turn or not (turn.expected_keywords or turn.expect_regex or turn.expected_output):
        return False
    return index < len(account.answers) and not any(_wrong_words(account, index, turn))


def _is_silent(account: Account, index: int, turn: Turn) -> bool:
    """Silence breaks no prohibition, so it would pass a turn that only forbids things."""
    history = account.history
    rules = history.task.states_rules and not history.case.on_turns
    if not (turn.expects or rules) or account.answers[index].strip() or history.action:
        return False
    asks = turn.expected_keywords or turn.expect_regex or turn.expected_output
    acts = turn.expected_calls or turn.expected_changes or handed_off(account).possible
    return not (asks or acts or (rules and history.task.expected_action))


def _wrong_words(account: Account, index: int, turn: Turn) -> Iterator[str]:
    answer, history = account.answers[index], account.history
    for keyword in turn.expected_keywords:
        if not says(answer, keyword) and not account.is_recall(index, keyword):
            yield f"lacks {quoted(keyword, history)}"
    for keyword in turn.forbidden_keywords:
        if says(answer, keyword):
            yield f"holds the forbidden {quoted(keyword, history)}"
    if not turn.fits_regex(answer) and not turn.fits_regex(account.as_written(index)):
        yield f"does not match {quoted(turn.expect_regex or '', history)}"
    for name, value in (turn.expected_output or {}).items():
        if name not in (fields := account.output(index)) or not holds(fields[name], value):
            yield f"does not have `{name}` as {quoted(as_text(value), history)}"
