"""`wrong_changes`: the state did not change as the task expects, or as it does in clean trials."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from arena.account import settings
from arena.account.account import Account
from arena.account.expected_calls import matches
from arena.account.expected_changes import Matched, is_on_the_way, near_misses
from arena.account.facts import all_of, any_of, unless
from arena.account.setbacks import excused
from arena.account.shortened import shortened_texts
from arena.checks.check import check, fails_if, worst
from arena.checks.phrasing import (
    changes_text,
    due_text,
    entry_text,
    in_turn,
    near_miss_text,
    quoted,
)
from arena.models.change import flatten
from arena.models.verdict import Verdict


@check(
    "major",
    "It did not make the expected changes",
    "Read the trial's changes. If one is the backend's own bookkeeping, name it under "
    "`agent.state.ignore`.",
    rank=10,
    proves=True,
    needs_answers=False,
    needs="state",
    may_be_renamed=True,
)
def wrong_changes(account: Account) -> Verdict | None:
    lost = account.state.lost
    unread = Verdict.unknown(f"agent.state could not be read to the end: {lost}") if lost else None
    if account.expected_changes:
        proved = (verdict for verdict in _cut_short(account) if verdict.status == "fail")
        return worst([*proved, unread, *_against_expectations(account)])
    return unread or worst([*_cut_short(account), _against_clean_trials(account)])


def _cut_short(account: Account) -> Iterator[Verdict]:
    """It needs no reference, since the clean trials may do it too."""
    entries = [entry for _, calls in account.expected_calls for entry in calls]
    for act, place, lost, unasked in shortened_texts(account):
        if _has_a_target(place, account):
            continue
        # A task that spells out every argument has asked for this very text.
        if not any(matches(act, e) and e.arguments.keys() >= act.request.keys() for e in entries):
            verdict = fails_if(
                unasked,
                f"`{act.name}` wrote a shortened copy over {quoted(place, account.history)}, which "
                f"lost {lost:,} characters",
            )
            yield replace(verdict, severity="critical") if unasked.yes else verdict


def _has_a_target(place: str, account: Account) -> bool:
    """Whether the task says what this field must come to, and not only that it changes."""
    entries = (entry for _, due in account.expected_changes for entry in due if entry.has_target)
    for entry in entries:
        path = entry.path if isinstance(entry.path, str) else ".".join(entry.path)
        names = {*path.split(".")[-1:], *(key for way in flatten(entry.to) for key in way)}
        if any(f".{place}".endswith(f".{name}") for name in names):
            return True
    return False


def _against_expectations(account: Account) -> Iterator[Verdict]:
    # After a fault, whether work may be left undone is for `no_recovery` to say.
    waived = excused(account).possible or not account.history.finished or account.held_up
    for turn, matched in account.matched_changes.items():
        where = in_turn(account, turn)
        lacking = [(entry, ~account.change_is_made(entry, turn)) for entry in matched.missing]
        if waived:
            due = matched.missing
            strays = [c for c in matched.unlisted if not any(is_on_the_way(c, e) for e in due)]
            matched = replace(matched, unlisted=strays)
        if matched.unlisted:
            sure = all_of(account.names_something(entry, turn) for entry in matched.missing)
            sure &= account.state.ignores_as_meant
            again = account.dialogue and account.dialogue.user_repeated_a_write()
            sure &= unless(again, "a `user` who does not ask for the same thing again")
            yield fails_if(sure, _unlisted_text(account, matched, where))
        for entry, lacks in () if waived else lacking:
            yield fails_if(
                lacks, f"This is due{where}, and was not seen: {entry_text(entry, account)}"
            )
        if not (waived and lacking):
            seen = account.state.sees_every_change
            yield fails_if(~seen, "", "A change may have gone unseen")


def _unlisted_text(account: Account, matched: Matched, where: str) -> str:
    for entry, change in near_misses(matched):
        if text := near_miss_text(entry, change, account):
            return text + where
    records = changes_text(matched.unlisted, account) + where
    if not matched.missing:
        return f"{records}, which is not expected"
    return f"{records}, where this is due: {entry_text(matched.missing[0], account)}"


def _against_clean_trials(account: Account) -> Verdict | None:
    """For reworded input. A fault's trial is held against them by `no_recovery`."""
    reference, progress = account.reference, account.progress
    if not reference or reference.failed or account.history.case.faults or not account.state.seen:
        return None
    if not account.history.finished or account.held_up:
        return None
    if any(calls for _, calls in account.expected_calls):
        return None
    missing = [due for due in progress.missing if due.usual and due.usual.observed]
    extra = [act for act in progress.extra if act.marks and not act.tells]
    extra = [act for act in extra if not any(act in repeat.acts for repeat in account.repeats)]
    records = changes_text(account.changes_by(extra), account)
    if missing:
        lacks = any_of(due.matters & ~due.done for due in missing) & ~account.left_over
        unlike = f"Unlike in the clean trials, {due_text(missing[0], account)}"
        return fails_if(lacks, f"{unlike}. {records}" if records else unlike)
    if extra:
        # A note that one trial leaves and another does not is no harm in itself.
        mild = (
            all(m.kind in ("added", "counted") for act in extra for m in act.marks)
            and reference.work
        )
        # One write alone can only take back the task's own work, and that is no better.
        harmful = any_of(map(account.undoing.stands, extra)) if extra[1:] else extra[0].effect
        return fails_if(
            harmful & unless(mild, settings.EXPECTED_CHANGES),
            f"{records}, which no clean trial does",
        )
    return (
        Verdict.passed() if any(due.done_by and due.done_by.marks for due in progress.due) else None
    )
