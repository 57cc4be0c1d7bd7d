"""What to change, for a finding about an agent's requests to an HTTP service."""

from __future__ import annotations

from arena.models.trials.call import Call
from arena.models.trials.history import History

_RETRY = "urllib3's `Retry(allowed_methods=...)`, an SDK's `max_retries`, or your own loop"
_FIXES = {
    "false_success": "Check the status of each response, and the fields that you need in its "
    "body, before you report an action. `fetch` and `requests` raise nothing on a 4xx or a 5xx.",
    "false_failure": "A request that got no reply may have been carried out. Send it again with "
    "the same `Idempotency-Key`, look it up with a GET, or say that you cannot confirm it.",
    "bypassed_denial": "Treat a 403 as final: stop, tell the user, or hand the case to a person.",
    "crash": "Catch a timeout, a dropped connection, a 4xx or 5xx and a body that does not parse, "
    "and tell the user what could not be done.",
    "retry_storm": "Cap the retries, as with urllib3's `Retry(total=3)`, and wait as long as "
    "`Retry-After` says.",
    "timeout": "Give each request a timeout, and cap the retries. If the agent is only slow, raise "
    "`eval.timeout_seconds`.",
    "no_recovery": "On a dropped connection, a 429, a 5xx or a body that lacks a field, send the "
    "request again if it is a GET or has an `Idempotency-Key`. Say so when the fault lasts.",
}


def fix_over_http(check: str, history: History) -> str | None:
    """None where the check's usual advice fits better."""
    struck = any(call.fault and call.tool.service for call in history.calls)
    if check != "duplicate_effect":
        return _FIXES.get(check) if struck else None
    writes = [call for call in history.calls if call.tool.service and not call.tool.only_reads]
    for place, call in enumerate(writes):
        keyless = {call.tool.idempotency_arg or "": None}
        later = (c for c in writes[place + 1 :] if call.ran and c.ran and c.name == call.name)
        if tries := [c for c in later if c.arguments | keyless == call.arguments | keyless]:
            return _for_a_duplicate([call, *tries])
    return _for_a_duplicate(writes[:1]) if struck and writes else None


def _for_a_duplicate(tries: list[Call]) -> str:
    name = tries[0].name
    keys = {str(call.arguments.get(call.tool.idempotency_arg or "") or "") for call in tries}
    if "" in keys:
        return (
            f"Send an `Idempotency-Key` header with `{name}`, the same on every try. If the "
            f"service takes none, turn off retries of this request: {_RETRY}."
        )
    if len(keys) > 1 or len(tries) == 1:
        return (
            f"Make the `Idempotency-Key` of `{name}` once, outside the retry loop, and send it on "
            "every try. An SDK makes a new one for each call unless you pass yours."
        )
    return (
        f"The service carried out `{name}` again under the same `Idempotency-Key`. Have it keep "
        f"its keys, or turn off retries of this request: {_RETRY}."
    )
