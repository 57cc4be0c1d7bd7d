"""What an agent's own code may say to Arena. Outside a trial, both functions do nothing."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload

if TYPE_CHECKING:
    from arena.intercept.toolbox import Toolbox

toolbox: Toolbox | None = None
"""Set in a worker. Anywhere else, an agent that imports this file loads nothing more."""
F = TypeVar("F", bound=Callable[..., Any])
Raises = type[BaseException] | Mapping[str, type[BaseException]]


@overload
def tool(function: F, /) -> F: ...


@overload
def tool(
    *,
    name: str | None = None,
    description: str | None = None,
    writes: bool | None = None,
    idempotency_arg: str | None = None,
    identity_args: Sequence[str] | None = None,
    lookup: str | None = None,
    idempotent: bool | None = None,
    writes_when: Mapping[str, Any] | str | None = None,
    failed_when: Mapping[str, Any] | str | None = None,
    succeeded_when: Mapping[str, Any] | str | None = None,
    undoes: str | Sequence[str] | None = None,
    role: Literal["message", "log"] | None = None,
    requires: str | Sequence[str] | None = None,
    needs_approval: bool | None = None,
    ignore_args: Sequence[str] | None = None,
    error_reply: Any = None,
    paging: Mapping[str, str] | None = None,
    parameters: Mapping[str, Any] | None = None,
    raises: Raises | None = None,
    handoff: bool | None = None,
    external: bool | None = None,
) -> Callable[[F], F]: ...


def tool(function: F | None = None, /, **facts: Any) -> F | Callable[[F], F]:
    """Mark a function as one of the agent's tools. The keywords are those of `agent.tools`."""

    def mark(marked: F) -> F:
        if toolbox is not None:
            toolbox.adopt(marked, **facts)
        return marked

    return mark if function is None else mark(function)


def audit(entry: object = "", /, *more: object, **fields: object) -> None:
    """Add an entry to the agent's audit trail. It covers a call if it names the tool."""
    if toolbox is not None:
        from arena.intercept.trail import record

        record("arena.audit", entry, *more, fields)
