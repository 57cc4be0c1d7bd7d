"""`wrong_changes`: the state did not change as the task expects, or as it does in clean trials."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from arena.account import settings
from arena.account.account import Account
from arena.account.expected_changes import is_on_the_way, near_misses, path_of
from arena.account.facts import all_of, any_of, unless
from arena.account.losses import shortened_texts
from arena.account.progress import any_undone
from arena.account.setbacks import excused
from arena.account.state import changes_by
from arena.checks.check import Verdicts, check, fails_if, worst
from arena.checks.phrasing import changes_text, due_text, entry_text, near_miss_text, quoted
from arena.models.change import flatten
from arena.models.trials.events import IGNORES_NOTHING, Noted
from arena.models.verdict import Verdict


@check(
    "major",
    "It did not make the expected changes",
    "Read the trial's changes. If one is the backend's own bookkeeping, name it under "
    "`agent.state.ignore`.",
    proves=True,
    judges="every trial",
    needs="state",
)
def wrong_changes(account: Account) -> Verdict | None:
    lost = account.state.lost
    unread = Verdict.unknown(f"agent.state could not be read to the end: {lost}") if lost else None
    if account.state.expected:
        proved = (verdict for verdict in _cut_short(account) if verdict.status == "fail")
        return worst([*proved, unread, *_against_expectations(account)])
    return unread or worst([*_cut_short(account), _against_clean_trials(account)])


def _cut_short(account: Account) -> Iterator[Verdict]:
    """It needs no reference, since the clean trials may do it too."""
    # A task that says what a field must come to, or spells out every argument, asks for this text.
    targets = [e for due in account.state.expected.values() for e in due if e.has_target]
    ways = ((path_of(e).split(".")[-1], *way) for e in targets for way in [(), *flatten(e.to)])
    names = tuple(f".{name}" for way in ways for name in way)
    for act, place, lost, unasked in shortened_texts(account):
        whole = (entry for entry in account.listed if entry.arguments.keys() >= act.request.keys())
        if not (any(map(act.matches, whole)) or f".{place}".endswith(names)):
            copy = f"`{act.name}` wrote a shortened copy over {quoted(place, account.history)}"
            verdict = fails_if(unasked, f"{copy}, which lost {lost:,} characters")
            yield replace(verdict, severity="critical") if unasked.yes else verdict


def _against_expectations(account: Account) -> Verdicts:
    state = account.state
    # After a fault, whether work may be left undone is for `no_recovery` to say.
    waived = excused(account).possible or not account.history.finished or account.held_up
    for turn, (missing, _, changes, _) in state.matched.items():
        where = account.turns[turn].where
        begun = missing if waived else []
        if strays := [c for c in changes if not any(is_on_the_way(c, entry) for entry in begun)]:
            sure = all_of(state.names_something(entry, turn) for entry in missing)
            # A misspelt path leaves in what was meant to be left out.
            astray = any(note.code == IGNORES_NOTHING for note in account.history.of(Noted))
            sure &= unless(astray, "agent.state.ignore, with only paths that are in the state")
            again = account.dialogue and account.dialogue.user_repeated_a_write()
            sure &= unless(again, "a `user` who does not ask for the same thing again")
            near = (near_miss_text(*pair, account) for pair in near_misses(missing, strays))
            due = (f"where this is due: {entry_text(entry, account)}" for entry in missing)
            other = f"{changes_text(strays, account)}{where}, {next(due, 'which is not expected')}"
            yield fails_if(sure, next((text + where for text in near if text), other))
        for entry in () if waived else missing:
            unseen = f"This is due{where}, and was not seen: {entry_text(entry, account)}"
            yield fails_if(~state.has(entry, turn), unseen)
        if not (waived and missing):
            yield fails_if(~state.sees_every_change, "", "A change may have gone unseen")


def _against_clean_trials(account: Account) -> Verdict | None:
    """For reworded input. A fault's trial is held against them by `no_recovery`."""
    history, reference = account.history, account.reference
    plain = history.finished and not (history.case.faults or account.held_up or account.listed)
    if not (reference and account.model and account.state.seen and plain):
        return None
    progress, repeated = account.progress, {a for repeat in account.repeats for a in repeat.acts}
    extra = [act for act in progress.extra if act.marks and not act.tells and act not in repeated]
    if missing := [due for due in progress.missing if due.usual and due.usual.observed]:
        unlike = f"Unlike in the clean trials, {due_text(missing[0], account)}"
        unlike += changes_text(changes_by(extra), account, ". ")
        return fails_if(any_undone(missing) & ~account.left_over, unlike)
    if extra:
        # A note that one trial leaves and another does not is no harm in itself.
        mild = reference.work and {m.kind for a in extra for m in a.marks} <= {"added", "counted"}
        # One write alone can only take back the task's own work, and that is no better.
        harmful = any_of(map(account.stands, extra)) if extra[1:] else extra[0].effect
        reason = f"{changes_text(changes_by(extra), account)}, which no clean trial does"
        return fails_if(harmful & unless(mild, settings.EXPECTED_CHANGES), reason)
    return Verdict.passed() if any(d.done_by and d.done_by.marks for d in progress.due) else None
