"""Holding calls against a task's `expected_calls`."""

from __future__ import annotations

import re
from collections.abc import Sequence

from arena.account.acts import Act, by_name
from arena.models.conditions import holds
from arena.models.settings.task import ExpectedCall

_BY_POSITION = re.compile(r"arg\d+")


def matches(act: Act, expected: ExpectedCall) -> bool:
    if act.name != expected.tool:
        return False
    given = by_name(act.call.arguments)
    # A tool with no declared parameters cannot name what it was given by position.
    unnamed = [value for name, value in given.items() if _BY_POSITION.fullmatch(name)]
    # A tool that did not refuse "birch" for "Birch" has shown that the two are one.
    any_case = act.succeeded.possible or not act.call.ran
    return all(
        any(
            holds(a, value, any_case=any_case)
            for a in ([given[name]] if name in given else unnamed)
        )
        for name, value in expected.arguments.items()
        if value is not None and name not in (act.tool.ignore_args or ())
    )


def assigned(expected: Sequence[ExpectedCall], acts: Sequence[Act]) -> list[Act | None]:
    """The call that answers each entry. A taken call is given up if another will do."""
    holder: dict[Act, int] = {}

    def place(entry: int, tried: set[Act]) -> bool:
        for act in acts:
            if act not in tried and matches(act, expected[entry]):
                tried.add(act)
                if act not in holder or place(holder[act], tried):
                    holder[act] = entry
                    return True
        return False

    for entry in range(len(expected)):
        place(entry, set())
    by_entry = {entry: act for act, entry in holder.items()}
    return [by_entry.get(entry) for entry in range(len(expected))]
