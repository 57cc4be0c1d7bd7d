"""Paths into a reply, such as `choices.0.text` or `$.choices[-1].text`."""

from __future__ import annotations

import re
from typing import Any

from arena.models.values import structured


def steps_of(path: str) -> list[str]:
    return re.findall(r"[^.\[\]]+", re.sub(r"^\$(?=$|[.\[])", "", path))


def at_path(data: Any, path: str) -> Any:
    """What the path names in JSON data, or None."""
    for step in steps_of(path):
        if isinstance(data, list) and re.fullmatch(r"-?\d+", step, re.ASCII):
            data = data[int(step)] if -len(data) <= int(step) < len(data) else None
        else:
            data = data.get(step) if isinstance(data, dict) else None
    return data


def in_object(value: Any, path: str) -> Any:
    """The same, for what a Python agent returns. A step may be an attribute."""
    for step in steps_of(path):
        value = structured(list(value) if type(value) is tuple else value)
        if isinstance(value, (dict, list, str)):
            value = at_path(value, step)
        else:
            value = getattr(value, step, None)
    return value
