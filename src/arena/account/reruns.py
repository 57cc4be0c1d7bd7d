"""Work that piled up twice because a step or a message ran again, where no two calls show it."""

from __future__ import annotations

from collections.abc import Iterator

from arena.account.account import Account
from arena.account.marks import marks_of, piling_up
from arena.account.volatile import particulars
from arena.models.change import Change
from arena.models.trials import events as ev
from arena.models.trials.trial import SESSION


def made_again_on_resume(account: Account) -> Iterator[list[Change]]:
    """What a paused step changed, and changed again when it ran from its start once more."""
    before = paused = None
    for event in account.as_played.events if account.history.of(ev.ApprovalAsked) else ():
        if isinstance(event, ev.Prompted):
            before = paused = None
        elif isinstance(event, ev.ApprovalAsked):
            paused = before
        elif isinstance(event, ev.StateChanged):
            if paused and paused.calls == event.calls:
                first, again = (dict(_piled(one, account)) for one in (paused, event))
                if twice := [key for key in first if key in again]:
                    yield [made[key] for made in (first, again) for key in twice]
            before, paused = event, None


def _piled(event: ev.StateChanged, account: Account) -> Iterator[tuple[object, Change]]:
    """Each record by its gist, without the serial or the time that it was given."""
    for mark in (m for m in marks_of(map(Change.from_data, event.changes)) if piling_up([m])):
        values = mark.value if isinstance(mark.value, list) else None
        gist = values and [value for value in values if particulars(value) <= account.origins.asked]
        yield (mark.kind, mark.place, str(gist if values else mark.value)), mark.change


def made_in_both_deliveries(account: Account) -> list[Change]:
    """What piled up in both deliveries of one message, through no call that Arena saw."""
    deliveries: list[list[Change]] = [[]]
    for event in account.as_played.events if account.history.of(ev.Disrupted) else ():
        if isinstance(event, ev.Prompted) and deliveries[1:]:
            break
        if isinstance(event, ev.Prompted):
            deliveries = [[]]
        elif isinstance(event, ev.Disrupted) and event.fault["tool"] != SESSION:
            deliveries.append([])
        elif isinstance(event, ev.StateChanged) and not event.calls:
            deliveries[-1] += map(Change.from_data, event.changes)
    first, second, *_ = *deliveries, []
    # A tool that knows a repeat may still log it, but then it leaves the rest out.
    ours, theirs = piling_up(marks_of(first)), piling_up(marks_of(second))
    return first + second if ours and ours <= theirs else []
