"""A text that was read, cut short on its way, and written back in place of the whole."""

from __future__ import annotations

import re
from collections.abc import Iterator

from arena.account.account import Account
from arena.account.acts import Act
from arena.account.facts import NO, YES, Fact, maybe
from arena.account.settings import EXPECTED_CHANGES
from arena.account.volatile import particulars, tokens
from arena.models.values import leaves
from arena.state.difference import shared_start

_LEAST_LOST, _LEAST_KEPT, _LONGEST_MARK = 60, 40, 80
_ENDS_WELL = re.compile(r"[.!?。]\s|.[\r\n]", re.DOTALL)
_OMISSION = re.compile(r"\.\.\.|…|^\s*[\[<(].*[\]>)]\s*$", re.MULTILINE)


def shortened_texts(account: Account) -> Iterator[tuple[Act, str, int, Fact]]:
    """Each such write, the text's place, the characters that it lost, and whether by mistake."""
    for act in (act for act in account.acts if act.call.changes and act.effect.yes):
        for change in (change for change in act.call.changes if change.kind == "changed"):
            for way, (before, after) in change.fields().items():
                if not (isinstance(before, str) and isinstance(after, str)):
                    continue
                place = ".".join((*change.keys, *way))
                if lost := _cut_from(before, after, act, account):
                    yield act, place, len(lost), YES
                elif cut := _end_of_copy(before, after):
                    unasked = _is_cut_off(before, after, cut, account)
                    if unasked.possible and _was_read(before, act, account):
                        yield act, place, len(before) - cut, unasked


def _end_of_copy(before: str, after: str) -> int:
    """Where `after` stops following `before`, if the rest is gone and little is in its place."""
    if len(before) - len(after) < _LEAST_LOST:
        return 0
    cut, (start, end) = shared_start(before, after), _longest_gap(before, after)
    cut = max(cut, start) if end == len(before) else cut  # The part that stays may be edited.
    replaced = len(after) - cut >= min(cut, (len(before) - cut) / 2)
    return 0 if cut < _LEAST_KEPT or replaced or before[-_LEAST_KEPT:] in after else cut


def _is_cut_off(before: str, after: str, cut: int, account: Account) -> Fact:
    """An edit ends at a sentence, or at a place or a length that the user names. A copy that
    breaks off elsewhere, and goes on with the user's own words, was meant to be whole."""
    kept, lost, asked = before[:cut], before[cut:], account.origins.asked
    added = tokens(after[cut:]) if after.startswith(kept) else set()
    in_a_word = before[cut - 1 : cut + 1].isalnum()
    beside = [] if in_a_word else [*kept.split()[-1:], *lost.split()[:1]]
    named = tokens([cut, len(kept.split()), beside]) & asked
    if added and added <= asked and not (named or _ENDS_WELL.search(before[cut - 2 : cut + 1])):
        return YES
    if (particulars(lost.lstrip().partition("\n")[0]) - tokens(kept)) & asked:
        return NO
    return maybe(EXPECTED_CHANGES) if cut < len(before) / 2 else NO


def _was_read(text: str, act: Act, account: Account) -> bool:
    replies = leaves([earlier.call.shown for earlier in account.acts[: act.place]])
    return any(text[:_LEAST_KEPT] in reply for reply in replies if isinstance(reply, str))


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
    if not _was_read(kept, act, account):
        return ""
    replies = [earlier.call.shown for earlier in account.acts[: act.place]]
    seen = len(own & tokens(replies)) > len(own) / 10
    marks = _OMISSION.findall(after)
    is_marked = len(marks) > len(_OMISSION.findall(kept)) and len(after) - len(kept) < len(lost) / 2
    return lost if is_marked or not seen else ""


def _longest_gap(before: str, after: str) -> tuple[int, int]:
    """The longest stretch of `before` whose lines are not in `after`. Of one line, its middle."""
    if before.count("\n") < 2:
        start = shared_start(before, after)
        shared_end = shared_start(before[start:][::-1], after[start:][::-1])
        return start, len(before) - shared_end
    stays, longest, start, at = set(after.splitlines()) - {""}, (0, 0), 0, 0
    for line in before.splitlines(keepends=True):
        at += len(line)
        start = at if line.rstrip("\r\n") in stays else start
        longest = max(longest, (start, at), key=lambda gap: gap[1] - gap[0])
    return longest
