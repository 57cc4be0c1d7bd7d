"""A call's changes as a small table of before and after."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from arena.models.change import Change
from arena.models.values import as_text, clip
from arena.privacy.masking import Masker

HEADER = ("Record", "Before", "After")
_ABSENT = "(none)"
_LONGEST_CELL = 300


def change_rows(changes: Sequence[Change], masker: Masker, most: int) -> list[list[str]]:
    """Masked. A changed record gets a row for each field that differs."""
    rows = [row for change in changes[:most] for row in _rows(change, masker)]
    left_out = max(len(rows) - most, 0) + len(changes[most:])
    return rows[:most] + [[f"and {left_out:,} more", "", ""]] * bool(left_out)


def _rows(change: Change, masker: Masker) -> Iterator[list[str]]:
    place = change.path + f"[{change.item}]" * bool(change.item) or "(the state)"
    before, after = masker.data([change.before, change.after])
    if change.kind != "changed":
        record = _cell(after if change.kind == "added" else before)
        yield [place, _ABSENT, record] if change.kind == "added" else [place, record, _ABSENT]
        return
    masked = replace(change, before=before, after=after).fields()
    for way in change.fields():
        old, new = masked.get(way, ("(masked)", "(masked)"))
        yield [".".join([place, *way]), _cell(old), _cell(new)]


def _cell(value: object) -> str:
    if isinstance(value, dict) and value:
        value = ", ".join(f"{name}={as_text(part)}" for name, part in value.items())
    return clip(as_text(value), _LONGEST_CELL) or '""'
