"""What a write destroyed that the same write, in the clean trials, leaves alone."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from arena.account.account import Account
from arena.account.acts import Act
from arena.account.marks import record_of
from arena.account.volatile import is_clock_or_random, tokens
from arena.models.change import Change
from arena.models.values import amount


@dataclass(frozen=True, slots=True)
class Loss:
    change: Change
    place: tuple[str, ...]
    """The field, without the places of list items, or the collection that lost a record."""
    lost: set[str]


def losses_in(change: Change) -> Iterator[Loss]:
    if change.kind == "removed":
        yield Loss(change, _collection(change), tokens(change.before))
    elif change.kind == "changed":
        fields: dict[tuple[str, ...], list[tuple[object, object]]] = {}
        for way, pair in change.fields().items():
            if amount(pair[0]) is None and not is_clock_or_random(pair[0]):
                fields.setdefault(_field(change, way), []).append(pair)
        for place, pairs in fields.items():
            before, after = (tokens(list(side)) for side in zip(*pairs, strict=True))
            if before - after:
                yield Loss(change, place, before - after)


def unusual_losses(account: Account) -> Iterator[tuple[Act, Loss]]:
    """A place where the clean trials replace something may lose what they lose, and no more."""
    reference = account.reference
    if not reference or reference.failed:
        return
    clean = (c for trial in reference.trials for w in trial.history.windows for c in w.changes)
    usual: dict[tuple[str, ...], set[str]] = {}
    for loss in (loss for change in clean for loss in losses_in(change)):
        usual.setdefault(loss.place, set()).update(loss.lost)
    for act in (a for a in account.acts if a.effect.yes and account.undoing.stands(a).yes):
        for loss in (loss for change in act.call.changes for loss in losses_in(change)):
            replaces = loss.place in usual and len(loss.lost) <= len(usual[loss.place])
            lost = {t for t in loss.lost - usual.get(loss.place, set()) if _is_older(t, account)}
            if lost and not replaces:
                yield act, Loss(loss.change, loss.place, lost)


def lost_in_writing_back(account: Account) -> Iterator[tuple[Act, Loss]]:
    """Those in a record or a list that the clean trials write to as well."""
    trials = account.reference.trials if account.reference and account.history.windows else ()
    clean = [change for trial in trials for w in trial.history.windows for change in w.changes]
    written = {_collection(change) for change in clean if change.kind == "added"}
    written |= {_field(change, way) for change in clean for way in change.fields()}
    return (pair for pair in (unusual_losses(account) if clean else ()) if pair[1].place in written)


def _collection(change: Change) -> tuple[str, ...]:
    return change.keys[: -1 if change.item is None else None]


def _field(change: Change, way: tuple[str, ...]) -> tuple[str, ...]:
    return (*record_of(change), *(key for key in way if not key.isdigit()))


def _is_older(token: str, account: Account) -> bool:
    """What the trial itself put there may be taken out again."""
    return token not in account.origins.issued and token not in account.origins.made_up
