"""Importing what an entry point names."""

from __future__ import annotations

import importlib
import importlib.util
import sys
import sysconfig
import traceback
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from arena.errors import AgentLoadError, nearest

_PACKAGE = str(Path(__file__).parent.parent)


def load(entry_point: str, folder: Path, setting: str) -> Any:
    """The object named by `module::name` or `file.py::name`. `setting` is for error messages."""
    target, names = split(entry_point, setting)
    found: Any = load_module(target, folder, setting)
    for name in names.split("."):
        if not hasattr(found, name):
            public = [
                key for key, value in vars(found).items() if callable(value) and key[0] != "_"
            ]
            advice = nearest(name, public) if public else "Define it there."
            raise AgentLoadError(f"{setting}: {target} has no {name!r}. {advice}")
        found = getattr(found, name)
    return found


def load_function(entry_point: str, folder: Path, setting: str) -> Any:
    found = load(entry_point, folder, setting)
    if not callable(found):
        raise AgentLoadError(
            f"{setting}: {entry_point} is a {type(found).__name__}, which cannot be called. "
            "Name a function."
        )
    return found


def split(entry_point: str, setting: str) -> tuple[str, str]:
    target, _, names = entry_point.rpartition("::" if "::" in entry_point else ":")
    if not target.strip() or not names.strip():
        raise AgentLoadError(
            f'{setting}: {entry_point!r} names no function. Write "module::function" '
            'or "file.py::function".'
        )
    return target.strip(), names.strip()


def load_module(target: str, folder: Path, setting: str) -> ModuleType:
    for place in (Path.cwd(), folder):
        _search_first(place)
    try:
        if target.endswith(".py"):
            return _load_file(target, folder, setting)
        return importlib.import_module(target)
    except AgentLoadError:
        raise
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{target}.".startswith(f"{error.name}."):
            raise AgentLoadError(
                f"{setting}: there is no module {target!r} in {folder}, in the current folder or "
                "installed. Check its name, or give the path of its .py file."
            ) from None
        raise AgentLoadError(
            f"{setting}: importing {target} failed. Mend this error:\n{users_traceback(error)}"
        ) from None


def users_traceback(error: BaseException) -> str:
    """A traceback without Arena's own frames, which the user can do nothing about."""
    summary = traceback.TracebackException.from_exception(error)
    summary.stack[:] = [
        frame
        for frame in summary.stack
        if not frame.filename.startswith((_PACKAGE, "<frozen", "<arena"))
        and frame.filename != importlib.__file__
    ]
    return "".join(summary.format()).rstrip()


def _load_file(target: str, folder: Path, setting: str) -> ModuleType:
    path = next((p for p in (folder / target, Path(target)) if p.is_file()), None)
    if path is None:
        raise AgentLoadError(
            f"{setting}: there is no file {target} in {folder} or in the current folder. "
            "Check the path."
        )
    path = path.resolve()
    for module in list(sys.modules.values()):
        if getattr(module, "__dict__", {}).get("__file__") == str(path):
            return module
    # Under the name that its neighbours import it by, so that there is one copy of each tool.
    root, parts = path.parent, [path.stem]
    while (root / "__init__.py").is_file():
        root, parts = root.parent, [root.name, *parts]
    _search_first(root)
    if len(parts) > 1:
        return importlib.import_module(".".join(parts))
    name = f"{path.stem}_{abs(hash(path))}" if path.stem in sys.modules else path.stem
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _search_first(folder: Path) -> None:
    entry = str(folder.resolve())
    sys.path[:] = [entry, *(other for other in sys.path if other != entry)]


@cache
def is_library_file(file: str) -> bool:
    return "-packages" in file or file.startswith((sysconfig.get_path("stdlib"), "<frozen"))
