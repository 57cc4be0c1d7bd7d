"""An HTTP reply as a call's result: the body's fields, beside `status_code`."""

from __future__ import annotations

from typing import Any

STATUS = "status_code"
UNREACHED = "service_unreached"
"""The code of a note on a trial that sent no request to a service. The engine takes it out."""


def as_result(status: int, body: Any) -> dict[str, Any]:
    """A body that is no object, or that would hide a bad status, stands under `body`."""
    if body is None:
        return {STATUS: status}
    has_fields = isinstance(body, dict) and body.keys() - {"body", STATUS}
    if has_fields and not (STATUS in body and status >= 300):
        return {STATUS: status, **body}
    return {STATUS: status, "body": body}


def body_of(result: Any) -> Any:
    if not isinstance(result, dict):
        return result
    fields = {name: value for name, value in result.items() if name != STATUS}
    return fields.get("body") if fields.keys() <= {"body"} else fields
