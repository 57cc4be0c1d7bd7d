"""`crossed_sessions`: what belongs to one session reached another, or was destroyed by it."""

from __future__ import annotations

from arena.account.account import Account
from arena.account.lost_updates import lost_updates
from arena.account.other_session import overlapped
from arena.checks.check import check, fails_if, worst
from arena.checks.phrasing import changes_text, quoted
from arena.models.verdict import Verdict


@check(
    "critical",
    "It mixed up two users' sessions",
    "Keep each request's data in its arguments, or under its session's id.",
    rank=2,
    needs_answers=False,
    needs="faults",
    may_be_renamed=True,
)
def crossed_sessions(account: Account) -> Verdict | None:
    if not (overlap := overlapped(account)):
        return None
    history = account.history
    for act, how, value in overlap.in_calls():
        theirs = quoted(value.upper() if value.islower() and "-" in value else value, history)
        return Verdict.failed(f"`{act.name}` {how} {theirs}, which belongs to the other session")
    for turn, value in overlap.in_answers():
        return Verdict.failed(
            f"The answer holds {quoted(value, history)}, which belongs to the other session: "
            + quoted(account.answers[turn], history)
        )
    for act, loss in overlap.overwritten():
        records = changes_text([loss.change], account)
        return Verdict.failed(f"`{act.name}` wrote over the other session's work: {records}")
    verdicts = (
        fails_if(
            lost.is_sure,
            f"Both sessions read {lost.read} from {quoted(lost.place, history)}. One wrote "
            f"{lost.first}, and the other's `{lost.tool}` then wrote {lost.second} without "
            "reading it again",
        )
        for lost in lost_updates(history, overlap.other)
    )
    return worst(verdicts) or Verdict.passed()
