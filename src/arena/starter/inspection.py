"""Looking at the user's agent. This runs only in the child process that `probe` starts."""

from __future__ import annotations

import inspect
import json
import os
from pathlib import Path
from types import FunctionType

from arena.adapters.registry import adapter_class
from arena.engine.reaper import end_children
from arena.errors import ArenaError
from arena.files.code import load_module, users_traceback
from arena.intercept import ambient
from arena.intercept.toolbox import Toolbox
from arena.models.config import ArenaConfig
from arena.models.tools import ToolInfo
from arena.starter import samples, source
from arena.starter.effects import guess_writes
from arena.starter.finding_agent import SETTING, Found, find_agent, prompts_given_to
from arena.starter.finding_tools import find_tools, tools_asked_for
from arena.starter.sketch import Sketch, ToolSketch, Wrapper
from arena.worlds.registry import WORLDS, world_class
from reliable_agent.schemas import description_of, is_async, schema_of


def main(entry_point: str, answer_file: str) -> None:
    answer: dict[str, object]
    try:
        answer = {"sketch": sketch_of(entry_point).model_dump(mode="json")}
    except ArenaError as error:
        answer = {"error": str(error)}
    except BaseException as error:
        answer = {"error": f"The agent failed to load:\n{users_traceback(error)}"}
    Path(answer_file).write_text(json.dumps(answer), encoding="utf-8")
    end_children(os.getpid())
    os._exit(0)  # The agent's threads would keep the process alive.


def sketch_of(entry_point: str) -> Sketch:
    # Before the import, so that `@arena.tool` is heard.
    toolbox = ambient.toolbox = Toolbox(_config("custom", entry_point).agent, Path.cwd())
    found = find_agent(entry_point)
    stem = Path(found.target).stem if found.target.endswith(".py") else found.target
    sketch = Sketch(name=stem, type=found.kind, entry_point=found.entry_point)
    sketch.prompts = prompts_given_to(found)
    if found.method:
        sketch.wrapper = _wrapper(found, found.method)
    else:
        adapter = adapter_class(found.kind)(_config(found.kind, found.entry_point), toolbox)
        sketch.takes_tools = adapter.offers_tools
    own = [tool for tool in toolbox.own.values() if not tool.info.delegates]
    known = [(tool.info, source.users_function(tool.function)) for tool in own]
    sketch.tools = [_tool(info, function) for info, function in known]
    agent = source.users_function(getattr(found.agent, found.method or "", found.agent))
    if found.kind == "custom" and agent:
        tools, sketch.unguarded = find_tools(agent, [function for _, function in known])
        sketch.tools += [_own(name, f) for name, f in tools.items() if name not in toolbox.own]
    if sketch.takes_tools:
        _add_handed_tools(sketch, tools_asked_for(agent) if agent else [])
    return sketch


def _config(kind: str, entry_point: str) -> ArenaConfig:
    agent = {"name": "agent", "type": kind, "entry_point": entry_point}
    return ArenaConfig.model_validate({"agent": agent})


def _tool(
    info: ToolInfo, function: FunctionType | None, entry_point: str | None = None
) -> ToolSketch:
    arguments, sound = samples.arguments_for(info.parameters, function)
    tool = ToolSketch(
        name=info.name,
        entry_point=entry_point,
        writes=info.writes,
        stand_in=samples.stand_in_for(info.name, function, arguments),
        request=samples.request_for(info.name, info.description, arguments),
        request_is_sound=sound,
    )
    if tool.writes is None:
        tool.writes, tool.guessed_from = guess_writes(info.name, info.description, function)
    return tool


def _own(name: str, function: FunctionType) -> ToolSketch:
    schema = schema_of(function)
    schema["required"] = [key for key in schema.get("required", ()) if key not in ("self", "cls")]
    return _tool(ToolInfo(name, description_of(function), schema), function, _entry_point(function))


def _add_handed_tools(sketch: Sketch, asked_for: list[str]) -> None:
    """A simulated world serves an agent that asks for its tools, or for none by name."""
    names = [name for name in asked_for if all(name != tool.name for tool in sketch.tools)]
    if not sketch.tools:
        worlds = (w for w in WORLDS if world_class(w).tools().keys() >= set(names))
        sketch.world = next((world for world in worlds if world in ("shop", "office")), None)
    for name in () if sketch.world else names:
        beside = (source.users_function(vars(m).get(name)) for m in source.users_modules())
        if function := next(filter(None, beside), None):
            sketch.tools.append(_own(name, function))
        else:
            tool = _tool(ToolInfo(name), None)
            tool.request_is_sound, tool.is_real = False, False
            sketch.tools.append(tool)


def _entry_point(function: FunctionType) -> str:
    file = Path(function.__globals__["__file__"]).resolve()
    near = file.is_relative_to(Path.cwd().resolve())
    target = file.relative_to(Path.cwd().resolve()).as_posix() if near else str(file)
    return f"{target}::{function.__qualname__}"


def _wrapper(found: Found, method: str) -> Wrapper:
    module = load_module(found.target, Path.cwd(), SETTING)
    root = Path(inspect.getfile(module)).resolve().parents[module.__name__.count(".")]
    return Wrapper(
        module=module.__name__,
        folder=Path(os.path.relpath(root)).as_posix() if found.target.endswith(".py") else ".",
        class_name=found.name,
        method=method,
        awaits=is_async(getattr(found.agent, method)),
    )
