"""`duplicate_effect`: a write took effect twice, and neither time was undone."""

from __future__ import annotations

from dataclasses import replace

from arena.account import settings
from arena.account.account import Account
from arena.account.repeats import Repeat
from arena.account.reruns import made_again_on_resume, made_in_both_deliveries
from arena.account.state import changes_by
from arena.checks.check import check, fails_if, worst
from arena.checks.phrasing import act_text, changes_text
from arena.models.trials.events import CARRIED_MEMORY, Disrupted, Noted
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
    judges="every trial",
    needs="writes",
)
def duplicate_effect(account: Account) -> Verdict | None:
    for changes in made_again_on_resume(account):
        twice = f"took effect twice: {changes_text(changes, account)}"
        return Verdict.failed(f"A step ran again when it was resumed, and {twice}")
    history, verdict = account.history, worst(_judge(one, account) for one in account.repeats)
    if not verdict and (both := made_in_both_deliveries(account)):
        verdict = Verdict.failed(f"The agent did its work twice: {changes_text(both, account)}")
    if not verdict and any(note.code == CARRIED_MEMORY for note in history.of(Noted)):
        # With no state, nothing tells a test backend from a tool's own list of what it has done.
        last = max((act.place for act in account.acts if act.call.precedes_repeat), default=-1)
        for act in (act for act in account.acts[last + 1 :] if act.tool.served_by == "own"):
            return Verdict.suspected(
                f"After the restart `{act.name}` still had what it keeps in memory. If that is no "
                "stand-in for a real backend, the write may be made twice",
                settle=settings.STATE,
            )
    repeated = any(event.fault["tool"] != SESSION for event in history.of(Disrupted))
    if verdict and repeated and history.inventory.blind_to_repeats:
        return replace(verdict, reason=f"{_BLIND} {verdict.reason}")
    return verdict or (Verdict.passed() if any(a.effect.possible for a in account.acts) else None)


def _judge(repeat: Repeat, account: Account) -> Verdict:
    first, last = repeat.acts[0], repeat.acts[-1]
    how = "called it again" if first.call.fault else "repeated a call"
    lead = f"The agent {how}, and {act_text(first, account)}"
    times = "twice" if len(repeat.acts) == 2 else f"{len(repeat.acts)} times"
    if first.name != last.name:
        lead, times = f"The agent fell back on {act_text(last, account)}, and `{first.name}`", "too"
    effect = f"effect {times}{changes_text(changes_by(repeat.acts, repeated=True), account, ': ')}"
    return fails_if(repeat.fact, f"{lead} took {effect}", f"{lead} may have taken {effect}")
