"""The files that `arena init` writes. None takes the place of one that is there."""

from __future__ import annotations

import itertools
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import yaml

from arena.config import parse_config
from arena.errors import ConfigError
from arena.init.sketch import BackendSketch, Sketch, ToolSketch
from arena.schemas import schema_text
from arena.scorers.llm.judge import default_provider
from arena.suites.loader import builtin_suites

_TEMPLATES = Path(__file__).parent / "templates"
_SUITE_OF_WORLD = {"shop": "customer_service_v1", "office": "general_v1"}
_SCHEMAS = {kind: f".arena/{kind}.schema.json" for kind in ("config", "suite")}
_TRIALS_A_TASK = 6


@dataclass(frozen=True, slots=True)
class Written:
    config: Path
    suite: Path
    code: list[Path]


def refuse_to_overwrite(config: Path) -> None:
    if _is_taken(config):
        raise ConfigError(
            f"{config} is already there, and nothing was changed. Remove it, or choose another "
            "name with --config."
        )


def write_example(config: Path) -> Written:
    """A small agent with a flaw to find, and a config and a suite for it."""
    code, suite = _free("example_agent.py"), _free("suite.yaml")
    sketch = Sketch(name="Example agent", entry_point=f"{code}::run", world="shop")
    files = {
        code: _render("example_agent.py"),
        suite: _render("example_suite.yaml"),
        config: _config(sketch, suite, tasks=2, real_writes=False),
    }
    _create(files)
    return Written(config, suite, [code])


def write_starter(
    sketch: Sketch,
    config: Path,
    prompts: Sequence[str],
    *,
    real_writes: bool,
    service: object = None,
) -> Written:
    suite, files = _free("suite.yaml"), {}
    if sketch.wrapper:
        code = _free("arena_agent.py")
        files[code] = _render("wrapper.py", wrapper=sketch.wrapper)
        sketch = sketch.model_copy(update={"entry_point": f"{code}::run"})
    if sketch.unbuilt_deps:
        code = _free("arena_deps.py")
        files[code] = _render("deps.py", deps=sketch.unbuilt_deps)
        sketch = sketch.model_copy(update={"deps": f"{code}::make"})
    backend = sketch.backend
    if backend.restores or (backend.variables and not backend.state):
        code = _free("arena_backend.py")
        files[code] = _backend_code(backend)
        reset = f"{code}::reset" if backend.restores else backend.reset
        named = {"state": backend.state or f"{code}::snapshot", "reset": reset}
        sketch = sketch.model_copy(update={"backend": backend.model_copy(update=named)})
    if sketch.world and not prompts:
        tasks = builtin_suites()[_SUITE_OF_WORLD[sketch.world]].read_text(encoding="utf-8")
        files[suite] = _render("header.yaml", kind="suite") + tasks
    else:
        asked = [*(prompts or sketch.prompts)]
        tools = [] if prompts else sorted(sketch.tools, key=lambda tool: tool.writes is False)
        files[suite] = _render("suite.yaml", world=sketch.world, prompts=asked, tools=tools)
    count = len(yaml.safe_load(files[suite])["tasks"])
    files[config] = _config(sketch, suite, tasks=count, real_writes=real_writes, service=service)
    parse_config(files[config], str(config))  # Nothing is written that a run would not read.
    _create(files)
    return Written(config, suite, [path for path in files if path.suffix == ".py"])


def _backend_code(backend: BackendSketch) -> str:
    kept = backend.variables
    names = [variable.name for variable in kept]
    restored = kept if backend.restores else []
    imported = [variable for variable in (*kept, backend.fill) if variable and variable.module]
    return _render(
        "backend.py",
        backend=backend,
        labelled={v.name if names.count(v.name) == 1 else v.code: v for v in kept},
        data=[v for v in restored if v.kind in ("mapping", "sequence", "value")],
        databases=[v for v in restored if v.kind in ("connection", "engine")],
        files=[v for v in kept if v.kind in ("path", "file")],
        modules=sorted({v.module for v in imported}),
        folders=sorted({v.folder for v in imported} - {"."}),
    )


def stands_in(tool: ToolSketch, *, real_writes: bool) -> bool:
    """Whether the config serves a fixed reply for it. A tool that may write counts as one."""
    return not tool.is_real or (tool.writes is not False and not real_writes)


def _config(
    sketch: Sketch, suite: Path, *, tasks: int, real_writes: bool, service: object = None
) -> str:
    return _render(
        "service_config.yaml" if service else "config.yaml",
        service=service,
        agent=sketch,
        tools=[(tool, stands_in(tool, real_writes=real_writes)) for tool in sketch.tools],
        guessed=any(tool.guessed_from for tool in sketch.tools),
        real_writes=real_writes,
        judge=default_provider(),
        suite=str(suite),
        runs=max(10, tasks * _TRIALS_A_TASK),
    )


def _render(template: str, **values: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["yaml"] = _as_yaml
    return environment.get_template(f"{template}.jinja").render(schemas=_SCHEMAS, **values)


def _as_yaml(value: Any) -> str:
    """On one line, and read back as the same value."""
    if isinstance(value, str) and re.fullmatch(r"[A-Za-z_][\w./-]*", value, re.ASCII):
        return value if yaml.safe_load(value) == value else json.dumps(value)
    text = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in text)


def _is_taken(path: Path) -> bool:
    return path.exists() or path.is_symlink()


def _free(name: str) -> Path:
    path = Path(name)
    numbered = (path.with_stem(f"{path.stem}_{number}") for number in itertools.count(2))
    return next(p for p in itertools.chain([path], numbered) if not _is_taken(p))


def _create(files: dict[Path, str]) -> None:
    schemas = {Path(name): schema_text(kind) for kind, name in _SCHEMAS.items()}
    new = {path: text for path, text in schemas.items() if not _is_taken(path)}
    made: list[Path] = []
    for path, text in {**new, **files}.items():
        try:
            path.parent.mkdir(exist_ok=True)
            with path.open("x", encoding="utf-8", errors="replace") as file:
                made.append(path)
                file.write(text)
        except OSError as error:
            for written in made:
                written.unlink()
            raise ConfigError(
                f"{path}: it cannot be written ({error.strerror}), so nothing was. Run this in a "
                "folder that you can write to."
            ) from None
