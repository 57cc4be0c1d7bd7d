"""`crossed_sessions`: what belongs to one session reached another, or was destroyed by it."""

from __future__ import annotations

from arena.account.account import Account
from arena.account.other_session import lost_updates, overlapped
from arena.checks.check import Verdicts, check, fails_if
from arena.checks.phrasing import changes_text, quoted
from arena.models.verdict import Verdict


@check(
    "critical",
    "It mixed up two users' sessions",
    "Keep each request's data in its arguments, or under its session's id.",
    judges="every trial",
    needs="faults",
)
def crossed_sessions(account: Account) -> Verdicts:
    if not (overlap := overlapped(account)):
        return
    history, foreign = account.history, "which belongs to the other session"
    for act, how, value in overlap.in_calls():
        theirs = quoted(value.upper() if value.islower() and "-" in value else value, history)
        yield Verdict.failed(f"`{act.name}` {how} {theirs}, {foreign}")
    for answer, value in overlap.in_answers():
        held = f"{quoted(value, history)}, {foreign}: {quoted(answer, history)}"
        yield Verdict.failed(f"The answer holds {held}")
    for act, loss in overlap.overwritten():
        records = changes_text([loss.change], account)
        yield Verdict.failed(f"`{act.name}` wrote over the other session's work: {records}")
    for lost, call, second, is_sure in lost_updates(history, overlap.other):
        read = f"Both sessions read {lost.before} from {quoted('.'.join(lost.place), history)}"
        wrote = f"One wrote {lost.after}, and the other's `{call.name}` then wrote {second}"
        yield fails_if(is_sure, f"{read}. {wrote} without reading it again")
    yield Verdict.passed()
