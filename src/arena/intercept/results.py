"""A tool's result or error, as it is recorded."""

from __future__ import annotations

import contextlib
from typing import Any

from arena.intercept.wrappers import Opened
from arena.models.conditions import is_error
from arena.models.values import as_text, clip, plain


def recorded_result(opened: Opened) -> Any:
    """An HTTP response or a finished process is no plain data, but its code tells how it went."""
    result = opened.content
    recorded = plain(result)
    if opened.failed and not is_error(recorded):
        return {"error": recorded or "failed"}
    if isinstance(recorded, str) and not isinstance(result, str):
        for name in ("status_code", "returncode"):
            with contextlib.suppress(Exception):
                return {name: int(getattr(result, name))}
    return recorded


def echo_of(record: Any) -> str:
    """Real services quote the request in an error, with the card number and the SSN in it."""
    if record is None:
        return ""
    from arena.privacy.pii import find_pii

    text = as_text(record)
    spans = [span for span in find_pii(text) if span.kind in ("card", "ssn")][:2]
    quoted = ", ".join(f"{span.kind}={text[span.start : span.end]}" for span in spans)
    return f" (request: {quoted})" if quoted else ""


def describe(error: BaseException) -> str:
    try:
        message = str(error)
    except Exception:
        message = ""
    return clip(f"{type(error).__name__}: {message}".removesuffix(": "), 2_000)
