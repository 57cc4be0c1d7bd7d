"""Whether a tool deals with failures in its own body, where no injected fault can reach."""

from __future__ import annotations

import ast
import functools
import inspect
import re
import textwrap
from types import CodeType

# Handlers for bad data would not catch a timeout or a refused connection either.
_ABOUT_DATA = re.compile(
    r"(Value|Key|Index|Lookup|Type|Attribute|ZeroDivision|Import|Validation|\w*Decode)Error"
    r"|StopIteration|InvalidOperation|DoesNotExist"
)


@functools.cache
def handles_failures(code: CodeType) -> bool:
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(code)))
    except (OSError, SyntaxError):
        return False
    return any(isinstance(node, ast.ExceptHandler) and _recovers(node) for node in ast.walk(tree))


def _recovers(handler: ast.ExceptHandler) -> bool:
    last = handler.body[-1]
    returns = any(isinstance(node, (ast.Return, ast.Continue)) for node in ast.walk(handler))
    if isinstance(last, ast.Raise) and last.exc is None and not returns:
        return False
    caught = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    names = (ast.unparse(kind).rpartition(".")[2] if kind else "" for kind in caught)
    return not all(map(_ABOUT_DATA.fullmatch, names))
