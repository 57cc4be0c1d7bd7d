"""How calls and answers are quoted in a reason."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from arena.models.history import History
from arena.models.values import as_text, clip
from arena.privacy.masking import masker_of

_MASKED_CHARS = 2_000


def quoted(text: str, history: History, length: int = 120) -> str:
    # Masked before it is cut, since half a card number is no longer recognised.
    masked = masker_of(history).text(text[:_MASKED_CHARS])
    return f'"{clip(" ".join(masked.split()), length)}"'


def call_text(tool: str, arguments: Mapping[str, Any], history: History) -> str:
    masked = masker_of(history).data(dict(arguments))
    listed = ", ".join(f"{name}={as_text(value)}" for name, value in masked.items())
    return f"`{tool}`" + (f" ({clip(listed, 120)})" if listed else "")
