"""Asking a config's functions about calls that were recorded before it named them."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

from arena.files.code import load_function
from arena.models.conditions import CONDITIONS, names_a_function
from arena.models.settings.config import ArenaConfig
from arena.models.trials import events as ev

Functions = dict[tuple[str, str], Callable[[Any], object]]


def condition_functions(config: ArenaConfig, before: ArenaConfig | None = None) -> Functions:
    """By tool and key. Those that `before` had were asked as the calls were made."""
    asked = {
        (e.name, k): getattr(e, k)
        for e in (before.agent.tools if before else ())
        for k in CONDITIONS
    }
    return {
        (entry.name, key): load_function(named, config.folder, f"agent.tools: {entry.name}.{key}")
        for entry in config.agent.tools
        for key in CONDITIONS
        if names_a_function(named := getattr(entry, key)) and named != asked.get((entry.name, key))
    }


def with_answers(events: list[ev.Event], functions: Functions) -> list[ev.Event]:
    """Where a function raises, its answer stays missing, and the verdict is a suspicion."""
    tools: dict[int, str] = {}
    keys: tuple[str, ...]
    for event in events:
        if isinstance(event, ev.ToolCalled):
            tools[event.call], keys, value = event.tool, CONDITIONS[:1], event.arguments
        elif isinstance(event, ev.ToolRan) and event.error is None:
            keys, value = CONDITIONS[1:], event.result
        else:
            continue
        for key in (key for key in keys if (tools[event.call], key) in functions):
            event.met = {name: met for name, met in (event.met or {}).items() if name != key}
            with contextlib.suppress(Exception):
                event.met[key] = bool(functions[tools[event.call], key](value))
    return events
