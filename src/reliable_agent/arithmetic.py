"""Arithmetic on text that a model wrote. Nothing is executed, and no number may grow huge."""

from __future__ import annotations

import ast
import math
import operator
from collections.abc import Callable
from typing import Any

_MAX_CHARACTERS = 500
_MAX_BITS = 4096
_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_SPELLINGS = str.maketrans({"×": "*", "÷": "/", "−": "-", "^": "**"})
_ALLOWED = "Use numbers, brackets and + - * / // % **."


def evaluate(expression: str) -> int | float:
    """The value of `expression`. Raises `ValueError` or an `ArithmeticError`."""
    if len(expression) > _MAX_CHARACTERS:
        raise ValueError(f"the expression is over {_MAX_CHARACTERS} characters")
    try:
        value = _value(ast.parse(expression.translate(_SPELLINGS).strip(), mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError(f"{expression!r} is not arithmetic. {_ALLOWED}") from None
    except ZeroDivisionError:
        raise ZeroDivisionError("division by zero") from None
    except OverflowError:
        raise OverflowError("the result is too large") from None
    if isinstance(value, int):
        return value
    value = float(f"{value:.15g}")  # So that 0.1 + 0.2 is 0.3.
    return int(value) if value.is_integer() and abs(value) < 1e15 else value


def _value(node: ast.expr) -> int | float:
    value: Any
    if isinstance(node, ast.Constant) and type(node.value) in (int, float):
        value = node.value
    elif isinstance(node, ast.UnaryOp) and type(node.op) in _OPERATORS:
        value = _OPERATORS[type(node.op)](_value(node.operand))
    elif isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
        left, right = _value(node.left), _value(node.right)
        if isinstance(node.op, ast.Pow) and left and right * math.log2(abs(left)) > _MAX_BITS:
            raise OverflowError
        value = _OPERATORS[type(node.op)](left, right)
    else:
        raise SyntaxError
    if isinstance(value, complex):
        raise ValueError("the result is not a real number")
    if value.bit_length() > _MAX_BITS if isinstance(value, int) else not math.isfinite(value):
        raise OverflowError
    return value if isinstance(value, int) else float(value)
