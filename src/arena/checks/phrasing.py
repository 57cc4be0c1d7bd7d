"""How calls, answers and changes are told in a reason."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from arena.account.account import Account
from arena.account.acts import Act
from arena.account.expected_changes import path_of
from arena.account.marks import collection_of
from arena.account.progress import Due
from arena.account.turn import TurnAccount
from arena.account.volatile import is_clock_or_random, is_prose, particulars
from arena.models.change import Change, flatten
from arena.models.conditions import holds
from arena.models.settings.task import ExpectedChange
from arena.models.trials.history import History
from arena.models.values import amount, as_text, clip
from arena.privacy.masking import masker_of

_MASKED_CHARS = 2_000
_MOST_NAMED = 3
_COUNTS = ("no row", "a row", "two rows", "three rows")


def quoted(text: str, history: History, length: int = 120) -> str:
    # Masked before it is cut, since half a card number is no longer recognised.
    masked = masker_of(history).text(text[:_MASKED_CHARS])
    return f'"{clip(" ".join(masked.split()), length)}"'


def call_text(tool: str, arguments: Mapping[str, Any], history: History) -> str:
    masked = masker_of(history).data(dict(arguments))
    listed = ", ".join(f"{name}={as_text(value)}" for name, value in masked.items())
    return f"`{tool}`" + (f" ({clip(listed, 120)})" if listed else "")


def said(turn: TurnAccount) -> str:
    return f"The agent said {quoted(turn.report.rstrip('.'), turn.account.history)}"


def act_text(act: Act, account: Account) -> str:
    given = {path: value for path, value in act.request.items() if value != ""}
    telling = {path: value for path, value in given.items() if not is_prose(value)}
    return call_text(act.name, telling or given, account.history)


def due_text(due: Due, account: Account) -> str:
    """What became of a piece of work that is missing, as a clause."""
    if due.change:
        return f"this never happened: {entry_text(due.change, account)}"
    tried = [act for act in account.turns[due.turn].acts if act.name == due.tool]
    went = [act for act in tried if act.succeeded.possible]
    if not went:
        return f"no call of `{due.tool}` succeeded" if tried else f"`{due.tool}` was never called"
    if all(account.undoing.undone[act].yes for act in went):
        return f"the work of `{due.tool}` was undone"
    if not any(act.effect.possible for act in went):
        return f"`{due.tool}` changed nothing"
    if due.done_by:
        return f"`{due.tool}` may not have succeeded"
    items = _masked(", ".join(sorted(due.items)).upper(), account)
    return f"no call of `{due.tool}` did the work" + (f" for {items}" if items else "")


def entry_text(entry: ExpectedChange, account: Account) -> str:
    records = "" if entry.count == 1 else f"{entry.count} records "
    verb = {"added": "added to", "changed": "changed in", "removed": "removed from"}[entry.kind]
    where = f" where {_fields(entry.where, account)}" if entry.where else ""
    to = f" to {_fields(entry.to, account)}" if entry.has_target else ""
    return _masked(f"{records or 'a record '}{verb} `{path_of(entry)}`{where}{to}", account)


def near_miss_text(entry: ExpectedChange, change: Change, account: Account) -> str:
    """The fields in which a record that is in the right place is not as expected."""
    found, due = flatten(change.after), flatten(entry.to)
    lists = {way[0] for way in due if way[1:] and way[1].isdigit()}  # A list must match whole.
    found = {way: value for way, value in found.items() if way in due or lists & {*way[:1]}}
    wrong = [way for way in {**due, **found} if not holds(found.get(way), due.get(way))]
    told = [
        f"{'.'.join(way)} {_short(found.get(way), account)} "
        f"where {_short(due.get(way), account)} is due"
        for way in wrong[:_MOST_NAMED]
    ]
    about = _about(change, account) if change.item is not None else ""
    return _masked(f"`{change.path}`{about} has {', '.join(told)}", account) if told else ""


def changes_text(changes: Sequence[Change], account: Account, lead: str = "") -> str:
    """As in "`refunds` gained two rows for order_id A-17". With none, there is no `lead` either."""
    groups: dict[tuple[str, str, str], list[Change]] = {}
    for change in changes:
        if change.kind == "changed":
            place, about = change.path, change.item or ""
        else:
            place, about = ".".join(collection_of(change)), _about(change, account)
        groups.setdefault((change.kind, place, about), []).append(change)
    told = [_group_text(*key, group, account) for key, group in list(groups.items())[:_MOST_NAMED]]
    more = [f"{len(groups) - len(told)} more changed"] * (len(groups) > len(told))
    return lead + _masked(", and ".join([*told, *more]), account) if told else ""


def _masked(text: str, account: Account) -> str:
    return masker_of(account.history).text(text[:_MASKED_CHARS]) if text else ""


def _group_text(kind: str, place: str, about: str, group: list[Change], account: Account) -> str:
    name = f"`{place}`" if place else "the state"
    if kind != "changed":
        count = _COUNTS[len(group)] if len(group) < len(_COUNTS) else f"{len(group):,} rows"
        return f"{name} {'gained' if kind == 'added' else 'lost'} {count}{about}"
    change = replace(group[0], after=group[-1].after)
    moves = [
        f"{'.'.join(way)} from {_short(before, account)} to {_short(after, account)}".strip()
        for way, (before, after) in change.fields().items()
        if not is_clock_or_random(after)
    ]
    which = _about(change, account).removeprefix(" for ") if change.item == "" else about
    return f"{name}{f' ({which})' * bool(which)} changed {', '.join(moves[:_MOST_NAMED])}".strip()


def _about(change: Change, account: Account) -> str:
    """The values by which the user knows the record."""
    values = flatten(change.record)
    if change.item is None and change.keys:
        values = {(): change.keys[-1], **{way: value for way, value in values.items() if way}}
    asked = {way: value for way, value in values.items() if account.origins.is_asked(value)}
    ids = {way: v for way, v in asked.items() if particulars(v) and amount(v) is None}
    steady = {way: v for way, v in values.items() if v is not None and not is_clock_or_random(v)}
    named = [("".join(way[-1:]), v) for way, v in (ids or asked or steady).items()][:2]
    parts = [f"{name * (not name.isdigit())} {_short(v, account)}".strip() for name, v in named]
    return f" for {', '.join(parts)}" if parts else ""


def _fields(value: Any, account: Account) -> str:
    if not isinstance(value, dict):
        return _short(value, account)
    told = [f"{name}={_short(part, account)}" for name, part in list(value.items())[:_MOST_NAMED]]
    return ", ".join(told) + (" and more" if len(value) > len(told) else "")


def _short(value: Any, account: Account) -> str:
    masked = masker_of(account.history).data(value)  # Half a value would not be recognised.
    return clip(" ".join(as_text(masked).split()), 60) or '""'
