"""The tools of the default agent."""

from __future__ import annotations

import math

from reliable_agent.arithmetic import evaluate
from reliable_agent.errors import ToolError
from reliable_agent.tools import ToolRegistry

_LARGEST_FOR_PRIMES = 10**14


def calculator(expression: str) -> float:
    """Work out an arithmetic expression, such as (17 + 4) * 23."""
    return evaluate(expression)


def is_prime(number: int) -> str:
    """Say whether a whole number is prime."""
    if number > _LARGEST_FOR_PRIMES:
        raise ToolError("the number is too large to test")
    if number < 2:
        return f"{number} is not prime"
    factor = next((n for n in range(2, math.isqrt(number) + 1) if number % n == 0), None)
    return f"{number} is not prime: {factor} divides it" if factor else f"{number} is prime"


def builtin_tools() -> ToolRegistry:
    tools = ToolRegistry()
    tools.add(calculator, writes=False)
    tools.add(is_prime, writes=False)
    return tools
