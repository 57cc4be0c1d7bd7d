"""Looking at the user's agent. This runs only in the child process that `probe` starts."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from types import FunctionType

from arena.account import guesses
from arena.adapters.frameworks.base import FrameworkAdapter
from arena.adapters.registry import adapter_class, switch_off_uploads
from arena.engine.reaper import end_children
from arena.errors import ArenaError
from arena.files.code import load_module, users_traceback
from arena.init import samples, source
from arena.init.effects import guess_writes
from arena.init.finding_agent import SETTING, Found, find_agent, prompts_given_to
from arena.init.finding_inputs import propose_inputs, propose_placeholders
from arena.init.finding_state import propose_backend
from arena.init.finding_tools import find_tools, tools_asked_for
from arena.init.sketch import BackendSketch, Sketch, ToolSketch, Wrapper
from arena.intercept import decorators
from arena.intercept.toolbox import Toolbox
from arena.models.settings.config import ArenaConfig
from arena.models.tools import KEY_NAME, ToolInfo
from arena.worlds.registry import WORLDS, world_class
from reliable_agent.schemas import description_of, is_async, schema_of


def main(entry_point: str, answer_file: str, real_writes: str) -> None:
    def answer(**fields: object) -> None:
        Path(answer_file).write_text(json.dumps(fields), encoding="utf-8")

    try:
        sketch, find_backend = sketch_of(entry_point)
        answer(sketch=sketch.model_dump(mode="json"))  # In case reading the backend never ends.
        sketch.backend = find_backend(real_writes=bool(real_writes))
        answer(sketch=sketch.model_dump(mode="json"))
    except ArenaError as error:
        answer(error=str(error))
    except BaseException as error:
        answer(error=f"The agent failed to load:\n{users_traceback(error)}")
    end_children(os.getpid())
    os._exit(0)  # The agent's threads would keep the process alive.


def sketch_of(entry_point: str) -> tuple[Sketch, Callable[..., BackendSketch]]:
    switch_off_uploads()
    # Before the import, so that `@arena.tool` is heard.
    toolbox = decorators.toolbox = Toolbox(_config("custom", entry_point).agent, Path.cwd())
    found = find_agent(entry_point)
    stem = Path(found.target).stem if found.target.endswith(".py") else found.target
    sketch = Sketch(name=stem, type=found.kind, entry_point=found.entry_point)
    sketch.prompts = prompts_given_to(found)
    if found.built is not None:
        propose_inputs(sketch, found.built)
    if found.method:
        sketch.wrapper = _wrapper(found, found.method)
    else:
        adapter = adapter_class(found.kind, Path.cwd())(
            _config(found.kind, found.entry_point, **_proposed(sketch)), toolbox
        )
        sketch.takes_tools = adapter.offers_tools
        if isinstance(adapter, FrameworkAdapter) and adapter.sample is not None:
            propose_placeholders(sketch, adapter.inputs_wanted(adapter.sample))
    own = [tool for tool in toolbox.own.values() if not tool.info.delegates]
    known = [(tool.info, source.users_function(tool.function)) for tool in own]
    sketch.tools = [_tool(info, function) for info, function in known]
    functions = {info.name: function for info, function in known}
    agent = source.users_function(getattr(found.agent, found.method or "", found.agent))
    if found.kind == "custom" and agent:
        tools, sketch.unguarded = find_tools(agent, [function for _, function in known])
        sketch.tools += [_own(name, f) for name, f in tools.items() if name not in toolbox.own]
        functions = {**tools, **functions}
    if sketch.takes_tools:
        _add_handed_tools(sketch, tools_asked_for(agent) if agent else [])
    code = ((functions.get(tool.name) or _beside(tool.name), tool) for tool in sketch.tools)
    writes = {function: tool.writes for function, tool in code if function}
    return sketch, partial(propose_backend, writes, agent)


def _config(kind: str, entry_point: str, **settings: object) -> ArenaConfig:
    agent = {"name": "agent", "type": kind, "entry_point": entry_point, **settings}
    return ArenaConfig.model_validate({"agent": agent})


def _proposed(sketch: Sketch) -> dict[str, object]:
    """The adapter is built with these, and so tries them before they are written."""
    if sketch.unbuilt_deps:
        return {}
    return sketch.model_dump(include={"deps", "inputs", "response_path"})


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
    if tool.writes is not False:
        tool.role, tool.suggestions = _role(info.name), list(_suggestions(info))
    return tool


def _role(name: str) -> str | None:
    if guesses.sounds_like_handoff(name):
        return "handoff: true"
    if guesses.sounds_like_log(name):
        return "role: log"
    return "role: message" if guesses.sounds_like_message(name) else None


def _suggestions(info: ToolInfo) -> Iterator[str]:
    key = guesses.guess_key(info.argument_names)
    if key and not (info.idempotency_arg or KEY_NAME.fullmatch(key)):
        yield f"idempotency_arg: {key}  # If calls with the same value take effect once."
    if guesses.sounds_like_undo(info.name):
        yield "undoes: TOOL  # If it takes back what another tool did."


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
        if function := _beside(name):
            sketch.tools.append(_own(name, function))
        else:
            tool = _tool(ToolInfo(name), None)
            tool.request_is_sound, tool.is_real = False, False
            sketch.tools.append(tool)


def _beside(name: str) -> FunctionType | None:
    found = (source.users_function(vars(module).get(name)) for module in source.users_modules())
    return next(filter(None, found), None)


def _entry_point(function: FunctionType) -> str:
    return f"{source.from_here(Path(function.__globals__['__file__']))}::{function.__qualname__}"


def _wrapper(found: Found, method: str) -> Wrapper:
    module = load_module(found.target, Path.cwd(), SETTING)
    return Wrapper(
        module=module.__name__,
        folder=source.import_root(module.__name__) if found.target.endswith(".py") else ".",
        class_name=found.name,
        method=method,
        awaits=is_async(getattr(found.agent, method)),
    )
