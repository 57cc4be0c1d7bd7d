"""Telling an error that comes of missing `deps` or `inputs` from a flaw of the agent's.

It must be shown by the line that failed. Anything less stays the agent's own crash.
"""

from __future__ import annotations

import ast
import functools
import inspect
import textwrap
import traceback
from collections.abc import Callable, Collection, Iterator, Sequence
from types import CodeType, FrameType

from arena.adapters.model_calls.outages import chain_of
from arena.files.code import is_library_file
from arena.intercept.wrappers import is_a

_OF_NOTHING = (AttributeError, TypeError, KeyError)
_HOLDERS = (
    ("pydantic_ai", ("RunContext",), "deps"),
    ("agents", ("RunContextWrapper",), "context"),
    ("langgraph", ("Runtime", "ToolRuntime"), "context"),
)
_GIVEN_BY_ARENA = ("thread_id", "session_id")
_DEPS = (
    "agent.deps: the agent read `{0}`, and was given nothing there. Name the class or the "
    'function that makes it, as in `deps: "my_agent.py::make_deps"`.'
)
_INPUT = (
    "agent.inputs: the agent read `{0}` from its `configurable`, and was given none. Add "
    "`inputs: {{{0}: ...}}` to the agent or to the task."
)


def missing_setup(error: BaseException, inputs: Collection[str]) -> str | None:
    """The setting that the error shows to be missing, and how to add it."""
    for link in chain_of(error):
        for frame, line in traceback.walk_tb(link.__traceback__):
            if is_library_file(frame.f_code.co_filename) or not (tree := _syntax(frame.f_code)):
                continue
            used = _used_in_failing(tree, line, link)
            for read in _empty_holders(frame):
                if used(lambda node, read=read: ast.unparse(node) == read):  # type: ignore[misc]
                    return _DEPS.format(read)
            for key, node in _configurable_reads(tree):
                if key not in inputs and used(functools.partial(_is, node)):
                    return _INPUT.format(key)
    return None


def configurable_keys(tree: ast.AST) -> list[str]:
    """What a LangGraph tool or node needs to find in `config["configurable"]`."""
    return [key for key, _ in _configurable_reads(tree)]


def _is(node: ast.AST, other: ast.AST) -> bool:
    return node is other


@functools.cache
def _syntax(code: CodeType) -> ast.AST | None:
    try:
        lines, first = inspect.getsourcelines(code)
        tree = ast.parse(textwrap.dedent("".join(lines)))
    except (OSError, SyntaxError):
        return None
    return ast.increment_lineno(tree, max(first, 1) - 1)


def _empty_holders(frame: FrameType) -> Iterator[str]:
    for name, value in frame.f_locals.items():
        for package, kinds, field in _HOLDERS:
            if is_a(type(value), package, *kinds) and getattr(value, field, True) is None:
                yield f"{name}.{field}"


def _configurable_reads(tree: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """Each key that is read with no default to fall back on."""
    holders = _names_for(tree, lambda node: _read(node)[1] == "configurable")
    for node in ast.walk(tree):
        owner, key = _read(node)
        if owner is None or key is None or key in _GIVEN_BY_ARENA:
            continue
        default = node.args[1:] if isinstance(node, ast.Call) else []
        held = _read(owner)[1] == "configurable" or getattr(owner, "id", None) in holders
        if held and all(ast.unparse(value) == "None" for value in default):
            yield key, node


def _read(node: ast.AST) -> tuple[ast.AST | None, str | None]:
    """The mapping and the key of `mapping["key"]` or `mapping.get("key")`."""
    if isinstance(node, ast.Subscript):
        owner, key = node.value, node.slice
    elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "get" and node.args:
        owner, key = node.func.value, node.args[0]  # type: ignore[attr-defined]
    else:
        return None, None
    text = key.value if isinstance(key, ast.Constant) else None
    return owner, text if isinstance(text, str) else None


def _names_for(tree: ast.AST, is_it: Callable[[ast.AST], bool]) -> set[str]:
    """The variables that such an expression is assigned to."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, (ast.Assign, ast.AnnAssign, ast.NamedExpr)) and node.value:
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            sides = (getattr(side, "elts", [side]) for side in (target, node.value))
            for name, value in zip(*sides, strict=False):
                value = value.values[0] if isinstance(value, ast.BoolOp) else value
                if isinstance(name, ast.Name) and is_it(value):
                    names.add(name.id)
    return names


def _used_in_failing(
    tree: ast.AST, line: int, error: BaseException
) -> Callable[[Callable[[ast.AST], bool]], bool]:
    """Asks whether the failing statement used an expression, or the `if` that raised tested it."""
    around = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.stmt) and node.lineno <= line <= (node.end_lineno or line)
    ]
    failing = around[-1] if around else None
    parts: Sequence[ast.AST] = []
    if isinstance(failing, ast.Raise):
        parts = [node.test for node in around if isinstance(node, ast.If)][-1:]
    elif isinstance(failing, ast.Assert) or (failing and isinstance(error, _OF_NOTHING)):
        parts = [part for part in ast.iter_child_nodes(failing) if not isinstance(part, ast.stmt)]

    def used(is_it: Callable[[ast.AST], bool]) -> bool:
        names = _names_for(tree, is_it)
        nodes = (node for part in parts for node in ast.walk(part))
        return any(is_it(node) or getattr(node, "id", None) in names for node in nodes)

    return used
