"""Whether a call does what a clean trial's call did."""

from __future__ import annotations

from typing import Any

from arena.account.acts import Act
from arena.account.marks import Mark
from arena.account.reference import Reference
from arena.account.volatile import Origins, is_prose, particulars, tokens


def differing(act: Act, usual: Act, origins: Origins, reference: Reference) -> list[str]:
    """The arguments in which a call departs from the clean one, by the agent's own choice."""
    theirs = reference.model.origins

    def differs(path: str) -> bool:
        ours, clean = act.request[path], usual.request[path]
        if str(ours).casefold() == str(clean).casefold():
            return False
        if (act.name, path) in reference.volatile and not _is_fresh(clean, theirs):
            return False
        if is_prose(ours) or is_prose(clean):
            first, second = particulars(origins.blanked(ours)), particulars(theirs.blanked(clean))
            return first != second and not _was_read_afresh(first - second, second - first, origins)
        if origins.blanked(ours).casefold() == theirs.blanked(clean).casefold():
            return False
        return not _was_read_afresh(tokens(ours), tokens(clean), origins)

    return [path for path in usual.request if path in act.request and differs(path)]


def _is_fresh(value: Any, origins: Origins) -> bool:
    return not is_prose(value) and any(map(origins.is_fresh, tokens(value)))


def _was_read_afresh(ours: set[str], clean: set[str], origins: Origins) -> bool:
    """A price or a free slot may differ from one trial to the next."""
    return bool(ours) and ours <= origins.shown and not clean & (origins.shown | origins.asked)


def asks_the_same(act: Act, usual: Act, origins: Origins, reference: Reference) -> bool:
    return act.name == usual.name and not differing(act, usual, origins, reference)


def are_two_ways_in(act: Act, other: Act) -> bool:
    """Two tools whose work one `lookup` shows, given the same values."""
    one_lookup = act.tool.lookup and act.tool.lookup == other.tool.lookup
    same_values = list(act.request.values()) == list(other.request.values())
    return bool(one_lookup) and act.name != other.name and same_values


def changes_the_same(act: Act, usual: Act, origins: Origins, reference: Reference) -> list[bool]:
    """For each thing that the clean call changed, whether this one did, by whatever tool."""
    theirs = reference.model.origins

    def is_like(mark: Mark, due: Mark) -> bool:
        place, due_place = origins.blanked(list(mark.place)), theirs.blanked(list(due.place))
        if mark.kind != due.kind or (mark.place != due.place and place != due_place):
            return False
        if due.kind in ("added", "removed"):
            named = tokens(
                [v for v in due.value if theirs.is_asked(v) or _was_chosen(v, usual, theirs)]
            )
            return named <= tokens(mark.value)
        return mark.value == due.value or origins.gist(mark.value) == theirs.gist(due.value)

    due = [mark for mark in usual.marks if mark.kind != "counted"] or usual.marks
    return [any(is_like(mark, one) for mark in act.marks) for one in due]


def _was_chosen(value: Any, act: Act, origins: Origins) -> bool:
    """A particular that the agent passed on, such as a slot that it read."""
    named = set() if is_prose(value) else particulars(value)
    return bool(named) and named <= tokens(act.request) and not any(map(origins.is_fresh, named))
