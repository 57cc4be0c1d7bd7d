"""The `every_page` guard: a listing is read to its end."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from reliable_agent.errors import InvalidResult, SetupError
from reliable_agent.guards.wrapping import F, Steps, around, name_of, require_function
from reliable_agent.plain import as_text, parsed


def every_page(*, items: str, next: str, cursor_arg: str, max_pages: int = 100) -> Callable[[F], F]:
    """Follow a tool's cursor, and return its last page with the items of all of them.

    Raises `InvalidResult` rather than return part of a listing.
    """

    def guard(function: F) -> F:
        require_function(function, "every_page")
        signature, name = inspect.signature(function), name_of(function)
        if cursor_arg not in signature.parameters:
            has = ", ".join(signature.parameters)
            raise SetupError(f"{name} has no argument {cursor_arg!r}. It has: {has}.")

        def steps(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
            bound, found = signature.bind(*args, **kwargs), []
            for _ in range(max_pages):
                reply = yield partial(function, *bound.args, **bound.kwargs)
                page = parsed(reply)
                if not (isinstance(page, dict) and isinstance(page.get(items), list)):
                    raise InvalidResult(f"A page of {name} has no list at {items!r}.")
                found += page[items]
                if page.get(next) in (None, ""):
                    whole = {**page, items: found}
                    return as_text(whole) if isinstance(reply, str) else whole
                bound.arguments[cursor_arg] = page[next]
            raise InvalidResult(f"{name} has over {max_pages} pages. Ask for less, or allow more.")

        return around(function, steps)

    return guard
