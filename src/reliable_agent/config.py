"""An agent's limits, and the environment variables that set them."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reliable_agent.errors import SetupError
from reliable_agent.pricing import Price

_SYSTEM_PROMPT = (
    "Use the tools where they help. If a tool fails, say so. "
    "Never say that something was done unless a tool's result shows it."
)


@dataclass(frozen=True, slots=True, kw_only=True)
class AgentConfig:
    system_prompt: str = _SYSTEM_PROMPT
    max_steps: int = 10
    """Model calls in a run. A retry is not a step."""
    max_tokens: int = 4096
    """The most that one reply may hold."""
    token_budget: int = 200_000
    """Input and output tokens in a run."""
    cost_budget_usd: float | None = None
    price: Price | None = None
    max_retries: int = 3
    timeout_seconds: float = 60.0
    """For each attempt at a model call or a tool call."""
    tool_timeout_seconds: float | None = None
    """For a tool call, where that should differ."""
    trace_path: str | Path | None = None
    """A JSONL file to append spans to."""
    trace_content: bool = False
    trace_messages: bool = False
    """Whether spans hold tools' arguments, results and error messages."""

    def __post_init__(self) -> None:
        for name, setting in _SETTINGS.items():
            if not setting.accepts(value := getattr(self, name)):
                raise SetupError(f"{name} is {value!r}. Set it to {setting.wanted}.")

    @classmethod
    def from_env(cls) -> AgentConfig:
        found = {}
        for name, setting in _SETTINGS.items():
            if not (text := os.environ.get(setting.variable, "").strip()):
                continue
            try:
                found[name] = setting.parse(text)
            except (ValueError, KeyError, SetupError):
                found[name] = _UNREADABLE
            if not setting.accepts(found[name]):
                raise SetupError(f"{setting.variable} is {text!r}. Set it to {setting.wanted}.")
        return cls(**found)


@dataclass(frozen=True, slots=True)
class _Setting:
    variable: str
    wanted: str
    parse: Callable[[str], Any]
    accepts: Callable[[Any], bool]


def _count(variable: str, least: int) -> _Setting:
    wanted = f"a whole number, {least} or more"
    return _Setting(variable, wanted, int, lambda value: type(value) is int and value >= least)


def _is_positive(value: Any) -> bool:
    return type(value) in (int, float) and 0 < value < math.inf


def _is_limit(value: Any) -> bool:
    return value is None or _is_positive(value)


def _parse_price(text: str) -> Price:
    given, taken = text.split(",")
    return Price(float(given), float(taken))


_UNREADABLE = object()
_SWITCH = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
_SETTINGS = {
    "max_steps": _count("AGENT_MAX_STEPS", 1),
    "max_tokens": _count("AGENT_MAX_TOKENS", 1),
    "token_budget": _count("AGENT_TOKEN_BUDGET", 1),
    "max_retries": _count("AGENT_MAX_RETRIES", 0),
    "timeout_seconds": _Setting("AGENT_TIMEOUT", "seconds, above 0", float, _is_positive),
    "tool_timeout_seconds": _Setting("AGENT_TOOL_TIMEOUT", "seconds, above 0", float, _is_limit),
    "cost_budget_usd": _Setting(
        "AGENT_COST_BUDGET", "a number of US dollars, above 0", float, _is_limit
    ),
    "price": _Setting(
        "AGENT_PRICE",
        "dollars per million input and output tokens: 2,10 or, in code, Price(2, 10)",
        _parse_price,
        lambda value: value is None or isinstance(value, Price),
    ),
    "trace_path": _Setting(
        "AGENT_TRACE",
        "a file's path",
        Path,
        lambda value: value is None or isinstance(value, str | Path),
    ),
    "trace_content": _Setting(
        "AGENT_TRACE_CONTENT",
        "true or false",
        lambda text: _SWITCH[text.lower()],
        lambda value: isinstance(value, bool),
    ),
    "trace_messages": _Setting(
        "AGENT_TRACE_MESSAGES",
        "true or false",
        lambda text: _SWITCH[text.lower()],
        lambda value: isinstance(value, bool),
    ),
}
