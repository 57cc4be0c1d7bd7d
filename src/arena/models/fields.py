"""Field types for what users write in files, where `007` is text and `7` may be either."""

from __future__ import annotations

import re
import unicodedata
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints

_SEPARATOR = re.compile(r"[;|，；、]|(?<!\d),|,(?!\d{2,3}(?!\d))")


class Unquoted(str):
    """A scalar as it was typed, with the value that it has where any value is allowed."""

    value: object

    @classmethod
    def of(cls, text: str, value: object) -> Unquoted:
        scalar = cls(text)
        scalar.value = value
        return scalar


def typed(data: Any) -> Any:
    """Give every unquoted scalar in `data` its value."""
    if isinstance(data, Unquoted):
        return data.value
    if isinstance(data, dict):
        return {str(key): typed(value) for key, value in data.items()}
    if isinstance(data, list):
        return [typed(item) for item in data]
    return data


def listed(data: Any) -> Any:
    """Accept one item, or nothing, where a list is due."""
    if data is None:
        return []
    return data if isinstance(data, (list, tuple)) else [data]


def one_or_listed(data: Any) -> Any:
    """As one item, "refunded, total" would match no answer, and its check would never fail."""
    if isinstance(data, str) and _SEPARATOR.search(data):
        raise ValueError(
            "could be one item or several. Write a list: [a, b] for two, or ['a, b'] for one. "
            "In a CSV cell, put | between the items, or after the only one"
        )
    return listed(data)


def as_choice(word: Any) -> Any:
    """A word from a fixed list as Arena spells it: "Request Info" is request_info."""
    if not isinstance(word, str):
        return word
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", word).lower().strip(" \t\n."))


def _filled(text: Any) -> Any:
    if text is None or (isinstance(text, str) and not text.strip()):
        raise ValueError("is empty. Give it some text, or remove it")
    return text


Data = Annotated[Any, BeforeValidator(typed)]
Object = Annotated[dict[str, Any], BeforeValidator(typed)]
Text = Annotated[str, BeforeValidator(_filled)]
Name = Annotated[str, StringConstraints(strip_whitespace=True), BeforeValidator(_filled)]
Note = Annotated[str, BeforeValidator(lambda text: "" if text is None else text)]
Texts = Annotated[list[Text], BeforeValidator(listed)]
Phrases = Annotated[list[Text], BeforeValidator(one_or_listed)]


class Section(BaseModel):
    """A part of a user's file. Unknown keys are refused, since they are usually typos."""

    model_config = ConfigDict(
        extra="forbid", defer_build=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )
