"""`wrong_answer` and `forgot`: whether the answers hold what the task expects."""

from __future__ import annotations

from arena.account.account import Account
from arena.account.expected_words import wrong_words
from arena.account.facts import declared
from arena.account.setbacks import excused, handed_off, may_answer_otherwise
from arena.checks.check import check, fails_if
from arena.checks.phrasing import in_turn, quoted
from arena.models.settings.task import Turn
from arena.models.verdict import Verdict
from arena.reading.keywords import says


@check(
    "major",
    "It gave a wrong answer",
    "Read the trial. If only reworded input fails, stop matching on exact words.",
    rank=12,
    proves=True,
)
def wrong_answer(account: Account) -> Verdict | None:
    return None if excused(account).possible else judge_words(account)


@check(
    "major",
    "It forgot what it had been told",
    "Keep each session's conversation apart, and give the model all of it, or keep its facts "
    "when you shorten it.",
    rank=9,
    proves=True,
    needs="turns",
)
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
        if not turn.expects_words or may_answer_otherwise(account, index):
            continue
        verdict = Verdict.passed()
        for fault, due in wrong_words(account, index, turn):
            history = account.history
            misled = account.left_over & declared(account.acts and account.progress.missing)
            answer = quoted(account.reports[index], history)
            reason = f"The answer{in_turn(account, index)} {fault} {quoted(due, history)}: {answer}"
            return fails_if(~misled & declared(True), reason)
    return verdict


def _is_silent(account: Account, index: int, turn: Turn) -> bool:
    """Silence breaks no prohibition, so it would pass a turn that only forbids things."""
    history = account.history
    rules = history.task.states_rules and not history.case.on_turns
    if not (turn.expects or rules) or account.answers[index].strip() or history.action:
        return False
    asks = turn.expected_keywords or turn.expect_regex or turn.expected_output
    acts = turn.expected_calls or turn.expected_changes or handed_off(account).possible
    return not (asks or acts or (rules and history.task.expected_action))
