"""Which calls are the same write, and when repeating one would be blind."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from reliable_agent.plain import as_data, parsed
from reliable_agent.transcript import Message, ToolCall

if TYPE_CHECKING:
    from reliable_agent.tools import ToolRegistry

OUTCOME_UNKNOWN = "outcome_unknown"
KEY_ARG = "idempotency_key"
# A model rewords these when it tries again.
_INCIDENTAL = frozenset({"reason", "rationale", "justification", "explanation", "tool_call_id"})


def identity_of(
    arguments: Mapping[str, Any],
    key_arg: str | None = KEY_ARG,
    identity_args: Sequence[str] | None = None,
    other: Callable[[Any], Any] = str,
) -> str:
    """Text that is equal for two attempts at one write. `other` is as in `as_data`."""
    names = identity_args
    if names is None:
        names = [name for name in arguments if name != key_arg]
        names = [name for name in names if name not in _INCIDENTAL] or names
    values = {name: arguments.get(name) for name in names}
    text = json.dumps(as_data(values, other), sort_keys=True)
    return repr(json.loads(text, parse_float=_whole_if_it_is))


def repeats_blindly(call: ToolCall, transcript: Sequence[Message], tools: ToolRegistry) -> bool:
    """Whether the same write may have happened, with no key or look-up to make another safe."""
    arguments, tool = _arguments(call), tools.get(call.name)
    guarded = hasattr(tool and tool.function, "safe_to_repeat")
    blind = False
    for earlier, result, is_this_turn, was_read in _finished_calls(transcript):
        before, other = _arguments(earlier), tools.get(earlier.name)
        if earlier.name == call.name and identity_of(before) == identity_of(arguments):
            same_key = before.get(KEY_ARG) and before[KEY_ARG] == arguments.get(KEY_ARG)
            if result.is_error and parsed(result.content)["error"]["type"] == OUTCOME_UNKNOWN:
                blind = not same_key and not (guarded and is_this_turn)
            elif not result.is_error:
                blind = False
        elif other and not other.writes and was_read and not _tells_nothing(result):
            blind = False
    return blind


def _finished_calls(
    transcript: Sequence[Message],
) -> Iterator[tuple[ToolCall, Message, bool, bool]]:
    """Each call, its result, whether it is of this turn, and whether the model has read it."""
    latest = {message.role: index for index, message in enumerate(transcript)}
    for index, message in enumerate(transcript):
        results = transcript[index + 1 : index + 1 + len(message.tool_calls)]
        for call, result in zip(message.tool_calls, results, strict=False):
            yield call, result, index > latest["user"], index < latest["assistant"]


def _tells_nothing(result: Message) -> bool:
    """Many tools return their errors, and do not raise them."""
    data = parsed(result.content)
    return result.is_error or (isinstance(data, dict) and bool(data.get("error")))


def _arguments(call: ToolCall) -> Mapping[str, Any]:
    return call.arguments if isinstance(call.arguments, dict) else {}


def _whole_if_it_is(number: str) -> float:
    return int(float(number)) if float(number).is_integer() else float(number)
