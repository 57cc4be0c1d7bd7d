"""`duplicate_effect`: a write took effect twice, and neither time was undone."""

from __future__ import annotations

from arena.account.account import Account
from arena.account.approvals import made_again_on_resume
from arena.account.repeats import Repeat
from arena.checks.check import fails_if, worst
from arena.checks.phrasing import act_text, changes_text
from arena.models.results.verdict import Verdict
from arena.models.trials.events import ApprovalAsked


def duplicate_effect(account: Account) -> Verdict | None:
    verdict = worst(_judge(repeat, account) for repeat in account.repeats)
    for changes in made_again_on_resume(account) if account.history.of(ApprovalAsked) else ():
        records = changes_text(changes, account)
        reason = f"A step ran again when it was resumed, and took effect twice: {records}"
        return Verdict.failed(reason)
    return verdict or (Verdict.passed() if any(a.effect.possible for a in account.acts) else None)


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
