"""A text that was read, cut short on its way, and written back in place of the whole."""

from __future__ import annotations

import re
from collections.abc import Iterator

from arena.account.account import Account
from arena.account.acts import Act
from arena.account.volatile import tokens
from arena.models.values import leaves

_LEAST_LOST, _LEAST_KEPT, _LONGEST_MARK = 60, 40, 80
_OMISSION = re.compile(r"\.\.\.|…|^\s*[\[<(].*[\]>)]\s*$", re.MULTILINE)


def shortened_texts(account: Account) -> Iterator[tuple[Act, str, int]]:
    """Each such write, the text's place, and how many characters it lost."""
    for act in (act for act in account.acts if act.call.changes and act.effect.yes):
        for change in (change for change in act.call.changes if change.kind == "changed"):
            for way, (before, after) in change.fields().items():
                texts = isinstance(before, str) and isinstance(after, str)
                if texts and (lost := _cut_from(before, after, act, account)):
                    yield act, ".".join((*change.keys, *way)), len(lost)


def _cut_from(before: str, after: str, act: Act, account: Account) -> str:
    """The passage that is gone, if that was no edit: the user named nothing in it, and the agent
    either never saw it, or left the mark of an omission where it was."""
    if len(before) - len(after) < _LEAST_LOST - _LONGEST_MARK or len(before) < _LEAST_LOST:
        return ""
    start, end = _longest_gap(before, after)
    lost, kept = before[start:end], before[:start] + before[end:]
    own = tokens(lost) - tokens(kept) - tokens(after)
    if len(lost) < _LEAST_LOST or len(kept) < _LEAST_KEPT or not own or own & account.origins.asked:
        return ""
    replies = [earlier.call.shown for earlier in account.acts[: act.place]]
    if not any(kept[:_LEAST_KEPT] in text for text in leaves(replies) if isinstance(text, str)):
        return ""
    seen = len(own & tokens(replies)) > len(own) / 10
    marks = _OMISSION.findall(after)
    is_marked = len(marks) > len(_OMISSION.findall(kept)) and len(after) - len(kept) < len(lost) / 2
    return lost if is_marked or not seen else ""


def _shared_start(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))


def _longest_gap(before: str, after: str) -> tuple[int, int]:
    """The longest stretch of `before` whose lines are not in `after`. Of one line, its middle."""
    if before.count("\n") < 2:
        start = _shared_start(before, after)
        shared_end = _shared_start(before[start:][::-1], after[start:][::-1])
        return start, len(before) - shared_end
    stays, longest, start, at = set(after.splitlines()) - {""}, (0, 0), 0, 0
    for line in before.splitlines(keepends=True):
        at += len(line)
        start = at if line.rstrip("\r\n") in stays else start
        longest = max(longest, (start, at), key=lambda gap: gap[1] - gap[0])
    return longest
