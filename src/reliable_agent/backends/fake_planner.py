"""How the unscripted Fake picks tools and fills in their arguments: by word matching."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from reliable_agent.transcript import ToolCall, ToolSpec

_NUMBER = r"(?<![\w.-])-?\d+(?:\.\d+)?"
_ARITHMETIC = r"(?<![\w.-])[(-]*\d[\d.]*\)*(?: *(?:\*\*|[-+*/%]) *[(-]*\d[\d.]*\)*)+"
_OPERATORS = {
    r"\bdivide (\S+) by\b": r"\1 /",
    r"\bmultiply (\S+) by\b": r"\1 *",
    r"\bdivided by\b|÷": "/",
    r"\btimes\b|\bmultiplied by\b|×|(?<=\d )x(?= \d)": "*",
    r"\bplus\b": "+",
    r"\bminus\b": "-",
    r"\bto the power of\b|\^": "**",
    r"(?<=\d),(?=\d{3}\b)": "",
}
_IDENTIFIER = r"\b[A-Za-z]+[-_]?\d[\w-]*"
_QUOTED = r"""(?<!\w)["'“‘](.+?)["'”’](?!\w)"""
_LOOK_BACK = r"(?i)\b(?:the (?:result|answer)|is it|is that)\b"
_ACTIONS = "book cancel close create delete escalate issue pay refund send set transfer update"
_FILLER = frozenset({"the", "and", "for", "get", "use", "with", "what", "that", "from", "tool"})


def plan_calls(task: str, tools: Sequence[ToolSpec], latest_result: str | None) -> list[ToolCall]:
    """A call for each tool that the task names and gives arguments for."""
    text = task[:4000]
    for words, operator in _OPERATORS.items():
        text = re.sub(words, operator, text, flags=re.IGNORECASE)
    sums = re.findall(_ARITHMETIC, text)
    calculators = [tool for tool in tools if sums and "expression" in _required(tool)]
    if calculators:  # First and alone, since the rest of the task may be about the result.
        return [ToolCall(calculators[0].name, {"expression": found}) for found in sums]
    refers_back = latest_result is not None and re.search(_LOOK_BACK, text)
    numbers = re.findall(_NUMBER, latest_result or "" if refers_back else text)
    calls = []
    for tool in _named(task, tools, first_step=latest_result is None):
        arguments = _arguments(tool, task, list(numbers))
        if arguments is not None:
            calls.append(ToolCall(tool.name, arguments))
    return calls


def _named(task: str, tools: Sequence[ToolSpec], *, first_step: bool) -> list[ToolSpec]:
    """The tools whose whole name is in the task, or else the one that shares most words."""
    words = _stems(task)
    named = [tool for tool in tools if _stems(tool.name) and _stems(tool.name) <= words]
    if named or not first_step:
        return named

    def shared(tool: ToolSpec) -> int:
        return 2 * len(_stems(tool.name) & words) + len(_stems(tool.description) & words)

    # Sharing the word "order" is no reason to cancel one.
    safe = [tool for tool in tools if not (_stems(tool.name) - words) & _stems(_ACTIONS)]
    return sorted((tool for tool in safe if shared(tool) >= 2), key=shared, reverse=True)[:1]


def _stems(text: str) -> set[str]:
    return {word.rstrip("s")[:6] for word in set(re.findall("[a-z]{3,}", text.lower())) - _FILLER}


def _required(tool: ToolSpec) -> dict[str, Mapping[str, Any]]:
    properties = tool.input_schema.get("properties", {})
    names = tool.input_schema.get("required", properties)
    return {n: properties[n] if isinstance(properties.get(n), Mapping) else {} for n in names}


def _arguments(tool: ToolSpec, task: str, numbers: list[str]) -> dict[str, Any] | None:
    arguments = {
        name: _value(name, shape, task, numbers) for name, shape in _required(tool).items()
    }
    return None if None in arguments.values() else arguments


def _value(name: str, schema: Mapping[str, Any], task: str, numbers: list[str]) -> Any:
    kind = schema.get("type", "string")
    if "enum" in schema:
        return next((v for v in schema["enum"] if str(v).lower() in task.lower()), None)
    if kind in ("integer", "number"):
        number = numbers.pop(0) if numbers else None
        return number and (float(number) if "." in number else int(number))
    if kind != "string" or name == "expression":
        return None
    if name.lower().endswith("id"):
        return next(iter(re.findall(_IDENTIFIER, task) or numbers), None)
    if quoted := re.search(_QUOTED, task[:4000]):
        return quoted[1]
    if name in ("query", "question", "text", "reason"):
        return task.split(":", 1)[-1].strip()
    names = re.findall(_IDENTIFIER, task) or re.findall(r"(?<=\w )[A-Z]\w+(?: [A-Z]\w+)*", task)
    return next(iter(names), task)
