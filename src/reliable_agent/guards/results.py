"""The `validated` guard: a blank, garbled or reshaped result becomes an error."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any, overload

from reliable_agent.errors import InvalidResult, SetupError
from reliable_agent.guards.wrapping import F, Steps, around, name_of, require_function
from reliable_agent.plain import as_data, parsed
from reliable_agent.schemas import is_async, result_schema_of

Schema = Mapping[str, Any] | None
Check = Callable[[Any], object] | None


@overload
def validated(function: F, /, *, schema: Schema = ..., check: Check = ...) -> F: ...
@overload
def validated(*, schema: Schema = ..., check: Check = ...) -> Callable[[F], F]: ...
def validated(function: Any = None, /, *, schema: Schema = None, check: Check = None) -> Any:
    """Raise `InvalidResult` in place of a result that the agent should not believe.

    Args:
        schema: A JSON schema for the result, which may be JSON text. Default: the return
            annotation, and the result may not be blank or broken JSON.
        check: Takes the result, and returns true if it is good.
    """
    if function is None:
        return partial(validated, schema=schema, check=check)
    from reliable_agent.validation import Validator  # The other guards do without jsonschema.

    require_function(function, "validated")
    name = name_of(function)
    if check and is_async(check) and not is_async(function):
        raise SetupError(f"{name} is not async, so its check cannot be.")

    @cache
    def prepared() -> tuple[Mapping[str, Any], Validator]:
        rules = result_schema_of(function) if schema is None else schema
        return rules, Validator(rules, f"{name}'s result")

    # An annotation waits for the first call, since it may name a class that is defined below.
    if schema is not None:
        prepared()

    def problem_in(result: Any) -> Steps:
        rules, validator = prepared()
        promised_none = result is None and rules
        if schema is None and not promised_none and (spoiled := _spoiled(result)):
            return spoiled
        if validator.problems(as_data(result)) and (found := validator.problems(parsed(result))):
            return "; ".join(found)
        try:
            return None if check is None or (yield partial(check, result)) else "it fails the check"
        except Exception as error:
            return f"the check raised {error!r}"

    def steps(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
        prepared()
        result = yield partial(function, *args, **kwargs)
        if problem := (yield from problem_in(result)):
            data = parsed(result)
            said = data.get("error") if isinstance(data, dict) else None
            reason = f"it says {said!r}" if said else problem
            raise InvalidResult(f"{name} gave a result that cannot be used: {reason}.")
        return result

    return around(function, steps)


def _spoiled(result: Any) -> str | None:
    data = parsed(result)
    if data in (None, {}) or (isinstance(data, str) and not data.strip()):
        return "it is empty"
    if isinstance(data, str) and data.lstrip().startswith(('{"', "[{", '["')):
        return "it is broken JSON"
    return None
