"""`${NAME}` in a config's values: the turn's own values, or environment variables."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping
from typing import Any

from arena.errors import ConfigError
from arena.models.values import as_text, leaves

TURN_VALUES = ("prompt", "messages", "session_id", "message_id", "context")
_SLOT = re.compile(r"\$(\$?)\{(\w+)\}", re.ASCII)
_OTHER_SYNTAX = re.compile(rf"\{{\{{ *({'|'.join(TURN_VALUES)}) *\}}\}}")


def names_in(template: Any) -> set[str]:
    texts = (leaf for leaf in leaves(template) if isinstance(leaf, str))
    return {name for text in texts for escaped, name in _SLOT.findall(text) if not escaped}


def check(template: Any, setting: str, known: Collection[str]) -> None:
    """Refuse a name that neither `known` nor the environment will fill."""
    if mistake := _OTHER_SYNTAX.search(as_text(template)):
        raise ConfigError(f"{setting}: write ${{{mistake[1]}}} in place of {mistake[0]}.")
    for name in sorted(names_in(template)):
        if name not in known and not os.environ.get(name):
            advice = "Export it" if name.isupper() else f"Use one of {', '.join(known)}"
            raise ConfigError(
                f"{setting}: ${{{name}}} is not set in the environment. "
                f"{advice}, or write $${{{name}}} to keep it as text."
            )


def fill(template: Any, values: Mapping[str, Any]) -> Any:
    """A text that is one slot and no more becomes the value itself, which may be a list."""
    if isinstance(template, dict):
        return {key: fill(item, values) for key, item in template.items()}
    if isinstance(template, list):
        return [fill(item, values) for item in template]
    if not isinstance(template, str):
        return template
    if (whole := _SLOT.fullmatch(template)) and not whole[1]:
        return _value(whole[2], values)
    return fill_text(template, values)


def of_the_turn_alone(template: Any) -> Any:
    """With every other slot kept as text. A suite may be a stranger's, and reads no variable."""
    if isinstance(template, dict):
        return {key: of_the_turn_alone(item) for key, item in template.items()}
    if isinstance(template, list):
        return [of_the_turn_alone(item) for item in template]
    if not isinstance(template, str):
        return template
    return _SLOT.sub(lambda m: m[0] if m[1] or m[2] in TURN_VALUES else f"${m[0]}", template)


def fill_text(template: str, values: Mapping[str, Any]) -> str:
    # One pass, so that a `${NAME}` in a prompt is never looked up.
    return _SLOT.sub(lambda m: m[0][1:] if m[1] else as_text(_value(m[2], values)), template)


def _value(name: str, values: Mapping[str, Any]) -> Any:
    return values[name] if name in values else os.environ.get(name, "")
