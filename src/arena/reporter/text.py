"""Making a user's or an agent's text safe to show: it stays text, and leaks nothing."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from arena.privacy.masking import mask

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKDOWN = re.compile(r"(?<![`\\])`[\w.:()/{} -]+`(?!`)|[\\`*\[\]<>|~$&!#]|(?<!\w)_|_(?!\w)")


def exported(text: str, listed: Sequence[str] = ()) -> str:
    """Masked by form alone. A run's `masker` also knows the run's names and addresses."""
    return mask(text, listed)


def printable(text: str) -> str:
    """With control characters spelled out, so that they cannot drive a terminal."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def markdown(text: str) -> str:
    """One line with no live markup. A plain name in backticks is kept as code."""
    line = " ".join(printable(text).split())
    return _MARKDOWN.sub(lambda found: found[0] if found[0][1:] else f"\\{found[0]}", line)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *([markdown(str(c)) for c in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def fenced(text: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{printable(text)}\n{fence}"


def code(text: str) -> str:
    """A span of code in Markdown, which holds `text` exactly."""
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    gap = " " * (len(ticks) > 1)
    return ticks + gap + printable(text).replace("\n", "\\n") + gap + ticks
