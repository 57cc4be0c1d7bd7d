"""The `idempotent` guard: a write that is asked for twice happens once."""

from __future__ import annotations

import inspect
import logging
import uuid
import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from typing import Any, overload

from reliable_agent.blind_retries import KEY_ARG, identity_of
from reliable_agent.errors import OutcomeUnknown, SetupError
from reliable_agent.failures import is_refusal
from reliable_agent.guards.wrapping import (
    F,
    Steps,
    around,
    name_of,
    named_arguments,
    require_function,
)
from reliable_agent.ledger import StoredWrite, Write, current_ledger, current_turn
from reliable_agent.plain import parsed
from reliable_agent.schemas import is_async


@overload
def idempotent(function: F, /) -> F: ...
@overload
def idempotent(
    function: F,
    /,
    *,
    key_arg: str | None = ...,
    lookup: Callable[..., Any] | None = ...,
    identity_args: Sequence[str] | None = ...,
    refused: Callable[[Any], bool] | None = ...,
    remember_seconds: float = ...,
) -> F: ...
@overload
def idempotent(
    *,
    key_arg: str | None = ...,
    lookup: Callable[..., Any] | None = ...,
    identity_args: Sequence[str] | None = ...,
    refused: Callable[[Any], bool] | None = ...,
    remember_seconds: float = ...,
) -> Callable[[F], F]: ...
def idempotent(function: Any = None, /, **options: Any) -> Any:
    """Make a repeat of a write harmless, even when the first reply was lost.

    A repeat is sent under the first attempt's key, if the tool takes one. Otherwise it gets the
    first result. If there was none, `lookup` decides; failing that, `OutcomeUnknown` is raised.

    Args:
        key_arg: The argument by which the service drops repeats. Default: `idempotency_key`.
        lookup: Takes any of the write's arguments by name. Returns its result, or None if it
            never happened.
        identity_args: The arguments that make two calls the same write. Default: all but the
            key and a `reason`.
        refused: Takes an exception or a result, and says whether nothing was changed for certain.
        remember_seconds: How long after an attempt a call counts as its repeat.
    """
    if function is None:
        return partial(idempotent, **options)
    require_function(function, "idempotent")
    signature = inspect.signature(function)
    if options.get("key_arg") is None and KEY_ARG in signature.parameters:
        options["key_arg"] = KEY_ARG
    guarded = around(function, _Guard(function, signature, **options).steps)
    guarded.safe_to_repeat = True
    return guarded


@dataclass(eq=False)
class _Guard:
    function: Callable[..., Any]
    signature: inspect.Signature
    key_arg: str | None = None
    lookup: Callable[..., Any] | None = None
    identity_args: Sequence[str] | None = None
    refused: Callable[[Any], bool] | None = None
    remember_seconds: float = 3600.0

    def __post_init__(self) -> None:
        self.name = name_of(self.function)
        if isinstance(self.identity_args, str):
            self.identity_args = [self.identity_args]
        parameters = self.signature.parameters
        self._rest = next((n for n, p in parameters.items() if p.kind is p.VAR_KEYWORD), None)
        for name in filter(None, (self.key_arg, *(self.identity_args or ()))):
            if name not in parameters and not self._rest:
                raise SetupError(
                    f"{self.name} has no argument {name!r}. It has: {', '.join(parameters)}."
                )
        if getattr(self.function, "repeats_on_failure", False) and not self.key_arg:
            raise SetupError(
                f"retry would repeat {self.name} unseen by idempotent. Put retry outermost."
            )
        if self.lookup and is_async(self.lookup) and not is_async(self.function):
            raise SetupError(f"{self.name} is not async, so its lookup cannot be.")

    def steps(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
        bound = self.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        named, ledger, turn = named_arguments(bound), current_ledger.get(), current_turn.get()
        same, objects = self._identity(named)
        identity = (self, turn and turn.conversation_id, same)
        stored, key = None, uuid.uuid4().hex
        if turn and turn.message_id is not None:
            stored = StoredWrite(self.name, turn, same, self.remember_seconds)
            key = key if objects else stored.idempotency_key
        write = Write("running", turn, named.get(self.key_arg or "") or key, objects=objects)
        earlier = ledger.claim(identity, write)
        if earlier and earlier.state == "running":
            raise OutcomeUnknown(
                f"The same {self.name} call is still running. It was not repeated."
            )
        states = [earlier]

        def note(state: Write | None) -> None:
            if stored:
                stored.save(state)
            states.append(state)

        try:
            if stored and not earlier:
                states.append(earlier := stored.left_by_another(write))
            return (yield from self._attempt(bound, write, earlier, note))
        finally:
            ledger.settle(identity, states[-1], self.remember_seconds)

    def _attempt(
        self,
        bound: inspect.BoundArguments,
        write: Write,
        earlier: Write | None,
        note: Callable[[Write | None], None],
    ) -> Steps:
        if earlier:
            write = replace(write, key=earlier.key)
            if found := (yield from self._first_result(earlier, named_arguments(bound))):
                note(replace(write, state="done", result=found[0]))
                return found[0]
        note(replace(write, state="in_doubt"))
        try:
            result = yield partial(self._send, bound, write.key)
        except Exception as error:
            if is_refusal(error) or self._is_refused(error):
                note(earlier)  # A refusal now says nothing of an earlier attempt.
            raise
        if self._is_refused(result):
            note(earlier)
        elif not _is_inconclusive(result):
            note(replace(write, state="done", result=result))
        return result

    def _identity(self, named: Mapping[str, Any]) -> tuple[str, list[Callable[[], object]]]:
        """Text that a repeat shares, and the objects that it can only name by their address."""
        objects: list[Callable[[], object]] = []

        def by_address(value: object) -> str:
            try:
                objects.append(weakref.ref(value))
            except TypeError:
                objects.append(lambda: value)
            return f"<object {id(value)}>"

        def other(value: Any) -> Any:
            if isinstance(value, Decimal):
                return float(value)
            if hasattr(type(value), "get_secret_value"):  # Every secret prints as the same stars.
                return repr(value.get_secret_value())
            return by_address(value) if f"{id(value):x}" in str(value).lower() else str(value)

        if "self" in named and "self" in (self.identity_args or ["self"]):
            # A method's own object may be changed by the write, so its state is no part of it.
            named = {**named, "self": by_address(named["self"])}
        return identity_of(named, self.key_arg, self.identity_args, other), objects

    def _first_result(self, earlier: Write, named: Mapping[str, Any]) -> Steps:
        """The earlier attempt's result in a list, or an empty list if it is safe to send."""
        if earlier.turn is None:
            logging.getLogger("reliable_agent").warning(
                "%s was called again outside guards.conversation(), and is taken for a repeat.",
                self.name,
            )
        if self.key_arg:
            return []
        if earlier.state == "done":
            return [earlier.result]
        if self.lookup is None:
            raise OutcomeUnknown(
                f"An earlier {self.name} call may have taken effect, so it was not repeated. "
                "Check whether it did, or hand the case to a person."
            )
        wanted = inspect.signature(self.lookup).parameters
        takes_all = any(p.kind is p.VAR_KEYWORD for p in wanted.values())
        given = {name: value for name, value in named.items() if takes_all or name in wanted}
        found = yield partial(self.lookup, **given)
        if found is None or found is False or found == []:
            return []
        if _is_inconclusive(found):
            raise OutcomeUnknown(f"The look-up could not tell whether {self.name} took effect.")
        return [found]

    def _send(self, bound: inspect.BoundArguments, key: str) -> Any:
        if self.key_arg and self.key_arg in self.signature.parameters:
            bound.arguments[self.key_arg] = key
        elif self.key_arg and self._rest:
            bound.arguments[self._rest][self.key_arg] = key
        return self.function(*bound.args, **bound.kwargs)

    def _is_refused(self, outcome: Any) -> bool:
        return bool(self.refused and self.refused(outcome))


def _is_inconclusive(result: Any) -> bool:
    """A blank, garbled or error reply: a tool that catches its own timeout returns one."""
    data = parsed(result)
    if isinstance(data, str):
        return not data.strip() or data.lstrip().lower().startswith(("error", "{", "<html"))
    return isinstance(data, dict) and (not data or bool(data.get("error")))
