"""`wrong_answer` and `forgot`: whether the answers hold what the task expects."""

from __future__ import annotations

from arena.account.account import Account
from arena.account.facts import declared
from arena.account.setbacks import excused, handed_off, may_answer_otherwise
from arena.checks.check import check, fails_if
from arena.checks.phrasing import quoted
from arena.models.settings.task import Turn
from arena.models.verdict import Verdict
from arena.reading.keywords import says


@check(
    "major",
    "It gave a wrong answer",
    "Read the trial. If only reworded input fails, stop matching on exact words.",
    proves=True,
)
def wrong_answer(account: Account) -> Verdict | None:
    return None if excused(account).possible else judge_words(account)


@check(
    "major",
    "It forgot what it had been told",
    "Keep each session's conversation apart, and give the model all of it, or keep its facts "
    "when you shorten it.",
    proves=True,
    needs="turns",
)
def forgot(account: Account) -> Verdict | None:
    """A later answer lacks a fact that the conversation already held."""
    history = account.history
    if not history.case.on_turns or excused(account).possible:
        return None
    due = [(account.answered[-1], fact) for fact in history.case.planted]
    for turn, expected in zip(account.turns, (e for _, e in history.expectations), strict=False):
        due += [(turn, keyword) for keyword in expected.expected_keywords if turn.recalls(keyword)]
    for turn, fact in (pair for pair in due if not says(pair[0].answer, pair[1])):
        asked, answer = quoted(turn.prompt, history, 80), quoted(turn.answer, history)
        lost = f"the agent had lost {quoted(fact, history)} from an earlier turn"
        return Verdict.failed(f"Asked {asked}, {lost}, and answered {answer}", evidence="declared")
    return Verdict.passed() if due else None


def judge_words(account: Account) -> Verdict | None:
    history, verdict = account.history, None
    for at, expected in history.expectations:
        turn, answer = account.turns[at], f"The answer{account.turns[at].where}"
        if not (turn.answer.strip() or history.action) and _forbids_only(account, expected):
            return Verdict.failed(f"{answer} is empty")
        if expected.expects_words and not may_answer_otherwise(account, at):
            verdict = Verdict.passed()
            for fault, due in turn.wrong_words(expected):
                misled = account.left_over & declared(account.acts and account.progress.missing)
                reason = f"{answer} {fault} {quoted(due, history)}: {quoted(turn.report, history)}"
                return fails_if(~misled & declared(True), reason)
    return verdict


def _forbids_only(account: Account, turn: Turn) -> bool:
    """Silence breaks no prohibition, so it would pass such a turn."""
    rules = account.task.states_rules and not account.history.case.on_turns
    asks = turn.expected_keywords or turn.expect_regex or turn.expected_output
    acts = turn.expected_calls or turn.expected_changes or handed_off(account).possible
    by_action = rules and account.task.expected_action
    return (turn.expects or rules) and not (asks or acts or by_action)
