"""Regular expressions that users write. Each search has a time limit."""

from __future__ import annotations

from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator

from arena.models.fields import Text

PATTERN_LIMIT_S = 1


def _compiles(pattern: str) -> str:
    if "\b" in pattern:
        raise ValueError(
            r"holds a backspace, which is what \b means in double quotes. Write \\b, or in YAML "
            "use single quotes"
        )
    import regex

    try:
        regex.compile(pattern)
    except (regex.error, OverflowError, RecursionError) as error:
        raise ValueError(f"is not a regular expression ({error}). Escape that character") from None
    return pattern


@lru_cache(maxsize=64)
def search(pattern: str, text: str, *, any_case: bool = False) -> bool | None:
    """None if it ran out of time, which is then spent once, however many checks ask."""
    import regex

    try:
        flags = regex.IGNORECASE if any_case else 0
        return regex.search(pattern, text, flags, timeout=PATTERN_LIMIT_S) is not None
    except TimeoutError:
        return None


Pattern = Annotated[Text, AfterValidator(_compiles)]
