"""The `deduplicated` guard: a message that arrives twice is handled once."""

from __future__ import annotations

import asyncio
import inspect
import time
from functools import partial
from typing import Any

from reliable_agent import sessions, store
from reliable_agent.errors import SetupError
from reliable_agent.guards.wrapping import F, Steps, around, name_of, require_function
from reliable_agent.ledger import conversation
from reliable_agent.schemas import is_async


def deduplicated(handler: F, /) -> F:
    """For the function that handles a message, and takes `session_id` and `message_id`.

    A message that was answered gets that answer again. One that was not is handled again, inside
    `conversation`, so that `idempotent` tools know which of its writes were made.
    """
    require_function(handler, "deduplicated")
    signature, name = inspect.signature(handler), name_of(handler)
    if not {"session_id", "message_id"} <= signature.parameters.keys():
        raise SetupError(f"deduplicated needs {name} to take `session_id` and `message_id`.")
    pause = partial(asyncio.sleep if is_async(handler) else time.sleep, sessions.POLL_SECONDS)

    def steps(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        session_id, message_id = bound.arguments["session_id"], bound.arguments["message_id"]
        if message_id in (None, ""):
            raise SetupError(f"{name} got no message_id, so it cannot tell a repeat. Pass one.")
        key = store.key_of("reply", name, session_id, message_id)
        while not sessions.try_to_enter(key):
            yield pause
        try:
            if saved := store.load(key):
                return saved[0]
            with conversation(session_id, message_id):
                answer = yield partial(handler, *args, **kwargs)
            store.save(key, [answer])
            return answer
        finally:
            sessions.leave(key)

    return around(handler, steps)
