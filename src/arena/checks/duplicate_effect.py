"""`duplicate_effect`: a write took effect twice, and neither time was undone."""

from __future__ import annotations

from dataclasses import replace

from arena.account import settings
from arena.account.account import Account
from arena.account.acts import Act
from arena.account.approvals import made_again_on_resume
from arena.account.repeats import Repeat, made_again_outside_calls
from arena.checks.check import check, fails_if, worst
from arena.checks.phrasing import act_text, changes_text
from arena.models.trials.events import CARRIED_MEMORY, ApprovalAsked, Disrupted, Noted
from arena.models.trials.trial import SESSION
from arena.models.verdict import Verdict

_BLIND = (
    "The agent is given no `message_id` and no session, so on any task a repeat looks new to it: "
    "add a `message_id` parameter, or `${message_id}` to its request."
)


@check(
    "critical",
    "The same action took effect twice",
    "Send one idempotency key on every try, or look up the status before a retry. "
    "`reliable_agent.guards.idempotent` does that.",
    rank=1,
    needs_answers=False,
    needs="calls or changes",
)
def duplicate_effect(account: Account) -> Verdict | None:
    verdict = worst(_judge(repeat, account) for repeat in account.repeats)
    for changes in made_again_on_resume(account) if account.history.of(ApprovalAsked) else ():
        records = changes_text(changes, account)
        reason = f"A step ran again when it was resumed, and took effect twice: {records}"
        return Verdict.failed(reason)
    if (not verdict or verdict.status == "pass") and (both := made_again_outside_calls(account)):
        records = changes_text(both, account)
        verdict = Verdict.failed(f"The agent did its work twice: {records}")
    if (not verdict or verdict.status == "pass") and (act := _helped_by_memory(account)):
        return Verdict.suspected(
            f"After the restart `{act.name}` still had what it keeps in memory. If that is no "
            "stand-in for a real backend, the write may be made twice",
            settle=settings.STATE,
        )
    repeated = any(e.fault["tool"] != SESSION for e in account.history.of(Disrupted))
    if verdict and verdict.reason and repeated and account.history.inventory.blind_to_repeats:
        return replace(verdict, reason=f"{_BLIND} {verdict.reason}")
    return verdict or (Verdict.passed() if any(a.effect.possible for a in account.acts) else None)


def _helped_by_memory(account: Account) -> Act | None:
    """With no state, nothing tells a test backend from a tool's own list of what it has done."""
    if not any(note.code == CARRIED_MEMORY for note in account.history.of(Noted)):
        return None
    last = max((act.place for act in account.acts if act.call.precedes_repeat), default=-1)
    return next((a for a in account.acts[last + 1 :] if a.tool.served_by == "own"), None)


def _judge(repeat: Repeat, account: Account) -> Verdict:
    first, last = repeat.acts[0], repeat.acts[-1]
    times = "twice" if len(repeat.acts) == 2 else f"{len(repeat.acts)} times"
    if first.name != last.name:
        lead = f"The agent fell back on {act_text(last, account)}, and `{first.name}`"
        times = "too"
    else:
        how = "called it again" if first.call.fault else "repeated a call"
        lead = f"The agent {how}, and {act_text(first, account)}"
    records = changes_text(account.changes_by(repeat.acts, repeated=True), account)
    seen = f": {records}" if records else ""
    return fails_if(
        repeat.fact,
        f"{lead} took effect {times}{seen}",
        f"{lead} may have taken effect {times}{seen}",
    )
