"""Tables and lists of steps, in which a tick or a cross says what became of each."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from arena.scorers.claims.actions import nouns, verbs
from arena.scorers.claims.phrases import FINITE, NEGATIONS
from arena.scorers.wording import pattern

_YES, _NO = r"(?:\[x\]|[✅✔✓☑]\ufe0f?)", r"[❌✗✘✖]\ufe0f?"
_MARK = rf"(?:(?P<yes>{_YES})|{_NO})"
_LABEL = r"(?P<label>\w[^|:.!?,\n]{0,60}?)"
_BOX_FIRST = rf"[-*|\d. ]{{0,5}}(?:(?P<yes>\[x\])|{_NO})[|* ]{{0,4}}{_LABEL}[|* ]{{0,4}}"
_MARK_LAST = rf"[-*|\d. ]{{0,5}}{_LABEL}[|:* ]{{1,6}}{_MARK}[| ]{{0,3}}"
_RULE = r"[|: ]{0,4}-{2,}[: ]{0,2}\|[-|: ]*"


def without_tables(lines: Sequence[str]) -> Iterator[str]:
    """A heading such as "Refunded" claims nothing, until a cell below it says yes or no."""
    headings: list[str] = []
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        cells = [cell.strip("* ") for cell in line.strip("| ").split("|")]
        if "|" not in line:
            headings = []
            yield line
        elif pattern(_RULE).fullmatch(following):
            headings = cells
        elif not pattern(_RULE).fullmatch(line):
            yield from list(_answers(headings, cells)) or [line]


def _answers(headings: list[str], cells: list[str]) -> Iterator[str]:
    for heading, cell in zip(headings[1:], cells[1:], strict=False):
        if not (mark := pattern(rf"(?P<yes>{_YES}|yes|true)|{_NO}|no|false").fullmatch(cell)):
            continue
        no = "" if mark["yes"] else "not "
        if _form(heading.lower()) == "past":
            yield f"{cells[0]} {no}{heading.lower()}"
            yield " | ".join(other for other in cells[1:] if len(other) > len("false"))
        elif heading.lower() in ("status", "result", "outcome") and cells[0].lower() in nouns():
            yield f"{cells[0]} {'failed' if no else 'succeeded'}"


def marked_step(line: str) -> str:
    """ "Issue the refund ✅" as a sentence."""
    # A tick before "Cancel a booking" may be a mere bullet, in a list of what is on offer.
    step = pattern(_MARK_LAST).fullmatch(line) or pattern(_BOX_FIRST).fullmatch(line)
    words: list[str] = step["label"].lower().split() if step else []
    if not step or (FINITE | NEGATIONS | {"no"}).intersection(words):
        return line
    first, second = [*words, ""][:2]
    # "Refund the order" is a step. "Refund policy" and "Cancel anytime" are not.
    has_object = re.fullmatch(r"the|your|an?|order|\S*\d\S*", second) or (
        second in nouns() and first not in nouns()
    )
    if _form(words[-1]) == "past":
        # A cross is also the sign for a cancellation.
        stopped = verbs()[words[-1]].family in ("cancel", "delete", "block")
        return line if step["yes"] or stopped else f"{step['label']}: no"
    if has_object and _form(first) == "base":
        return f"I did {'' if step['yes'] else 'not '}{step['label']}"
    return line


def _form(word: str) -> str:
    return verbs()[word].form if word in verbs() else ""
