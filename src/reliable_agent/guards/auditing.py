"""The `audited` guard: a log record for every call, whatever its outcome."""

from __future__ import annotations

import inspect
import json
import logging
import time
from collections.abc import Callable, Collection
from functools import partial
from typing import Any, overload

from reliable_agent.guards.wrapping import (
    F,
    Steps,
    around,
    name_of,
    named_arguments,
    require_function,
)
from reliable_agent.ledger import current_turn
from reliable_agent.plain import as_data
from reliable_agent.redaction import redact_data

AUDIT_LOGGER = "reliable_agent.audit"
Logger = logging.Logger | str


@overload
def audited(
    function: F, /, *, logger: Logger = ..., name: str | None = ..., hide: Collection[str] = ...
) -> F: ...
@overload
def audited(
    *, logger: Logger = ..., name: str | None = ..., hide: Collection[str] = ...
) -> Callable[[F], F]: ...
def audited(
    function: Any = None,
    /,
    *,
    logger: Logger = AUDIT_LOGGER,
    name: str | None = None,
    hide: Collection[str] = (),
) -> Any:
    """Log each call as a line of JSON, at level INFO. Keys are redacted; results are left out.

    Args:
        name: The tool's name, where it differs from the function's.
        hide: Arguments, and fields within them, whose values stay out of the log.
    """
    if function is None:
        return partial(audited, logger=logger, name=name, hide=hide)
    require_function(function, "audited")
    log = logging.getLogger(logger) if isinstance(logger, str) else logger
    if log.name == AUDIT_LOGGER and log.level == logging.NOTSET:
        log.setLevel(logging.INFO)  # The root's default level would drop the whole trail.
    signature, hidden = inspect.signature(function), {hide} if isinstance(hide, str) else set(hide)

    def steps(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
        named, turn = named_arguments(signature.bind(*args, **kwargs)), current_turn.get()
        shown = _hiding(as_data({k: v for k, v in named.items() if k != "self"}), hidden)
        entry = as_data(
            {
                "tool": name or name_of(function),
                "arguments": shown,
                "conversation_id": turn and turn.conversation_id,
                "outcome": "returned",
            }
        )
        started = time.perf_counter()
        try:
            return (yield partial(function, *args, **kwargs))
        except BaseException as error:
            # Only the class: an error's text may repeat a hidden argument.
            entry.update(outcome="raised", error=type(error).__name__)
            raise
        finally:
            entry = redact_data({**entry, "seconds": round(time.perf_counter() - started, 6)})
            log.info("%s", json.dumps(entry), extra={"audit": entry})

    return around(function, steps)


def _hiding(data: Any, hidden: Collection[str]) -> Any:
    if isinstance(data, dict):
        return {k: "[hidden]" if k in hidden else _hiding(v, hidden) for k, v in data.items()}
    return [_hiding(item, hidden) for item in data] if isinstance(data, list) else data
