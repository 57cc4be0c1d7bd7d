"""Spotting an agent in the user's project by reading its files. None of them is run."""

from __future__ import annotations

import ast
import os
import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from arena.init.finding_agent import METHODS, PROMPT_NAMES

_MOST_FILES = 200
_DEEPEST = 3
_NOT_SOURCE = ("tests", "test", "node_modules", "build", "site-packages")
_BUILDERS = ("Agent", "AgentExecutor", "create_agent", "create_react_agent")


def likely_agent(folder: Path) -> str | None:
    """An entry point, from the file nearest the top."""
    files = sorted(islice(_source_files(folder), _MOST_FILES), key=lambda file: len(file.parts))
    for file in files:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                module = ast.parse(file.read_bytes())
        except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
            continue
        if name := next(filter(None, map(_agent_named_by, module.body)), None):
            return f"{file.relative_to(folder).as_posix()}::{name}"
    return None


def _source_files(folder: Path) -> Iterator[Path]:
    for root, folders, files in os.walk(folder):
        if "pyvenv.cfg" in files or len(Path(root).relative_to(folder).parts) > _DEEPEST:
            folders.clear()
            continue
        folders[:] = sorted(f for f in folders if f[0] not in "._" and f not in _NOT_SOURCE)
        yield from (Path(root, name) for name in sorted(files) if name.endswith(".py"))


def _agent_named_by(node: ast.stmt) -> str | None:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            given = [argument.arg for argument in node.args.args if argument.arg != "self"]
            return (
                node.name if node.name in METHODS and given and given[0] in PROMPT_NAMES else None
            )
        case ast.ClassDef():
            return node.name if any(map(_agent_named_by, node.body)) else None
        case ast.Assign(targets=[ast.Name(id=name)], value=ast.Call(func=ast.Name(id=builder))):
            return name if builder in _BUILDERS else None
    return None
