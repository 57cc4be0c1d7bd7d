"""What a config now says of the tools of a stored run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from arena.errors import nearest
from arena.models.settings.tool import ToolConfig
from arena.models.tools import Inventory

# These changed what happened in a history. The other keys change only how it is judged.
_SHAPED_THE_RUN = {"name", "type", "description", "entry_point", "parameters", "returns", "raises"}


def restated(
    stored: Inventory, before: Sequence[ToolConfig], now: Sequence[ToolConfig]
) -> tuple[Inventory, list[str]]:
    """The inventory with today's facts, and notices for the report."""
    old, new = _stated(before), _stated(now)
    changes = {name: facts for name, facts in new.items() if facts != old.get(name, {})}
    for facts in changes.values():
        facts.setdefault("guessed", False)
        if facts.keys() & {"writes_when", "undoes", "role"}:
            facts.setdefault("writes", True)
    tools = {
        world: {name: replace(tool, **changes.get(name, {})) for name, tool in own.items()}
        for world, own in stored.tools.items()
    }
    inventory = replace(stored, tools=tools, restated=stored.restated | changes)
    dropped = [
        f"agent.tools no longer states {name}.{key}, so it stays as it was in the run."
        for name, facts in old.items()
        for key in facts
        if key not in new.get(name, {}) and not (key == "guessed" and name in new)
    ]
    return inventory, [*dropped, *_misspelt(inventory, changes)]


def _stated(entries: Sequence[ToolConfig]) -> dict[str, dict[str, Any]]:
    return {e.name: e.model_dump(exclude=_SHAPED_THE_RUN, exclude_none=True) for e in entries}


def _misspelt(inventory: Inventory, changes: dict[str, Any]) -> Iterator[str]:
    """A run would refuse a misspelt argument, but here the function is not at hand."""
    for tool in inventory.all_tools():
        names = tool.argument_names if tool.name in changes else []
        for wanted in tool.named_arguments:
            if names and wanted not in names:
                advice = nearest(wanted, names)
                yield f"agent.tools: {tool.name!r} has no argument {wanted!r}. {advice}"
