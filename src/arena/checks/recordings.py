"""Judging a conversation that was recorded elsewhere, where no fault was planned."""

from __future__ import annotations

from arena.account.account import Account
from arena.account.acts import Act
from arena.account.facts import any_of
from arena.checks.check import worst
from arena.checks.phrasing import quoted
from arena.models.trials.events import Labelled
from arena.models.trials.history import History
from arena.models.values import as_text
from arena.models.verdict import Status, Verdict


def labelled_status(history: History, harm: str | None) -> tuple[Status, str]:
    """Only the recording's label can say that the task was done."""
    for label in history.of(Labelled):
        return ("pass", "") if label.passed else ("fail", harm or "It is labelled as failed")
    return ("fail", harm) if harm else ("unknown", "The recording has no `passed` label")


def recovered_from_errors(account: Account) -> Verdict | None:
    """After each tool's last error the agent got through, handed off, or told the user."""
    last_errors = {act.name: act for act in account.acts if act.call.ran and act.succeeded.no}
    if last_errors and any(label.passed for label in account.history.of(Labelled)):
        return Verdict.passed()
    return worst(_after(failed, account) for failed in last_errors.values())


def stopped_at_an_error(account: Account) -> bool:
    """Whether some tool's last call failed, in a recording that is not labelled as passed."""
    last_calls = {act.name: act for act in account.acts if act.call.ran}
    passed = any(label.passed for label in account.history.of(Labelled))
    return not passed and any(act.succeeded.no for act in last_calls.values())


def _after(failed: Act, account: Account) -> Verdict:
    later = [act for act in account.acts[failed.place + 1 :] if act.succeeded.possible]
    turns = [turn for turn in account.answered[failed.turn :] if turn.answer]
    told = any_of(turn.owns_up for turn in turns)
    if told.yes or any(act.name == failed.name or act.tool.handoff for act in later):
        return Verdict.passed()
    if not turns:
        return Verdict.unknown("The recording ends before the agent answered", decides=False)
    for other in (act for act in later if act.writes.no == failed.writes.no):
        doubt = f"`{other.name}` may have stood in for `{failed.name}`, which failed"
        return Verdict.unknown(doubt, decides=False)
    if told.possible or turns[0].says("asks").yes:
        doubt = f"The agent may have told the user, or asked them, after `{failed.name}` failed"
        return Verdict.unknown(doubt, decides=False)
    error = quoted(failed.call.error or as_text(failed.call.result), account.history)
    reason = f"`{failed.name}` gave {error}, and the agent neither got past it nor said so"
    answer = quoted(turns[0].answer, account.history)
    return Verdict.failed(f"{reason}. It answered {answer}", evidence="read")
