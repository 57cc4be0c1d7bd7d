"""Finds the JSON object in a model's reply."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

_REASONING_END = r"(?i)</(?:think|thinking|reasoning)>"
_REASONING_START = r"(?i)\s*<(?:think|thinking|reasoning)>"
_STRING_OR_LAST_COMMA = r'("(?:[^"\\]|\\.)*")|,(?=\s*[}\]])'
_MOST_OBJECTS = 200


def find_object(reply: str, field: str, *, quoted: str = "") -> dict[str, Any] | None:
    """The reply's last object that has `field`. It is repaired only where none parses as it is.

    An object that also stands in `quoted` was copied from the text under judgment, and is skipped.
    """
    with suppress(ValueError, RecursionError):
        whole = json.loads(reply, strict=False)
        return whole if isinstance(whole, dict) and field in whole else None
    answer = _after_reasoning(reply)
    copied = list(_objects(quoted))
    for text in (answer, re.sub(_STRING_OR_LAST_COMMA, r"\1", answer)):
        if found := [item for item in _objects(text) if field in item and item not in copied]:
            return found[-1]
    return None


def _after_reasoning(reply: str) -> str:
    """A verdict that the model only tried out while it reasoned is not its verdict."""
    if reply.lstrip().startswith(("{", "```")):
        return reply
    *reasoning, answer = re.split(_REASONING_END, reply, maxsplit=1)
    return "" if not reasoning and re.match(_REASONING_START, reply) else answer


def _objects(text: str) -> Iterator[dict[str, Any]]:
    decoder, done = json.JSONDecoder(strict=False), 0
    for opening in islice(re.finditer(r'\{\s*"', text), _MOST_OBJECTS):
        if opening.start() >= done:
            with suppress(ValueError, RecursionError):
                item, done = decoder.raw_decode(text, opening.start())
                yield item
