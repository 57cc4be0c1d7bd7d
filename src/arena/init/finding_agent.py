"""Finding the agent that an entry point means, and telling its kind."""

from __future__ import annotations

import ast
import asyncio
import inspect
import re
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from arena.errors import AgentLoadError
from arena.files.code import load, load_module, split, users_traceback
from arena.init import source
from arena.init.frameworks import builds_an_agent, kind_of, outermost
from arena.intercept.tool import signature_of

SETTING = "ENTRY_POINT"
_USUAL_NAMES = "run agent run_agent chat respond answer reply ask handle handle_message invoke"
METHODS = [*_USUAL_NAMES.split(), "arun", "__call__"]
PROMPT_NAMES = ("prompt", "message", "messages", "question", "user_input", "user_message", "text")
_FACTORY = re.compile(r"(?i)^(build|create|make|get|new)(_|$)|factory")
_GIVEN_TO_A_FACTORY = ("tools", "session_id", "context")


@dataclass(frozen=True, slots=True)
class Found:
    target: str
    name: str
    kind: str
    agent: Any
    method: str | None = None
    """Where `agent` is a class, the method that takes the prompt."""
    built: Any = None
    """A framework's agent: `agent` itself, or one that it has made."""

    @property
    def entry_point(self) -> str:
        return f"{self.target}::{self.name}"


def find_agent(entry_point: str) -> Found:
    """`entry_point` may stop at the module or the file, if the agent there is plain to see."""
    if re.search(r":[^\\/]*$", entry_point):
        target, name = split(entry_point, SETTING)
    else:
        target = entry_point
        name = _likeliest(load_module(target, Path.cwd(), SETTING), target)
    agent = load(f"{target}::{name}", Path.cwd(), SETTING)
    built = agent if kind_of(agent) else _made_by(agent, name)
    if kind := kind_of(built):
        return Found(target, name, kind, agent, built=built)
    owner, _, method = name.rpartition(".")
    holder = load(f"{target}::{owner}", Path.cwd(), SETTING) if owner else None
    if inspect.isclass(holder) and inspect.isfunction(inspect.getattr_static(holder, method)):
        return _class(target, owner, holder, method)
    if inspect.isclass(agent):
        return _class(target, name, agent, _method_of(agent, f"{target}::{name}"))
    if not inspect.isroutine(agent) and (
        not callable(agent) or source.users_function(type(agent).__call__)
    ):
        method = _method_of(type(agent), f"{target}::{name}")
        return Found(target, f"{name}.{method}", "custom", getattr(agent, method))
    return Found(target, name, "custom", agent)


def prompts_given_to(found: Found) -> list[str]:
    """The text that the agent's own file passes to it, as in a `__main__` block."""
    module = load_module(found.target, Path.cwd(), SETTING)
    names = {found.name.split(".")[-1], found.method}
    prompts = []
    for node in ast.walk(source.module_syntax(module)):
        if isinstance(node, ast.Call):
            called = source.dotted(node.func).split(".")
            given = [source.dotted(argument) for argument in node.args]
            if names.intersection([called[-1], *given]) or (
                called[0] in names and called[-1].startswith(("run", "invoke"))
            ):
                prompts += [text for text in map(source.text_of, node.args) if text and " " in text]
    return list(dict.fromkeys(prompts))


def _is_factory(function: Any) -> bool:
    """Only such a function is called: `main` might run the agent."""
    own = source.users_function(function) if inspect.isfunction(function) else None
    if own is None or any(needed not in _GIVEN_TO_A_FACTORY for needed in _required(function)):
        return False
    return builds_an_agent(own)


def _made_by(function: Any, name: str) -> Any:
    """The agent that a factory builds. None for anything else."""
    signature = signature_of(function) if inspect.isfunction(function) else None
    if signature is None or not set(_required(function)) <= set(_GIVEN_TO_A_FACTORY):
        return None
    if not (_is_factory(function) or _FACTORY.search(name.split(".")[-1])):
        return None
    offered = dict(zip(_GIVEN_TO_A_FACTORY, ([], "sample", {}), strict=True))
    try:
        made = function(**{key: offered[key] for key in signature.parameters if key in offered})
        return asyncio.run(made) if inspect.iscoroutine(made) else made
    except Exception as error:
        raise AgentLoadError(
            f"{SETTING}: {name} failed. Mend this error:\n{users_traceback(error)}"
        ) from None


def _required(function: Any) -> list[str]:
    signature = signature_of(function)
    parameters = signature.parameters.values() if signature else ()
    named = (p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
    return [p.name for p in named if p.default is p.empty]


def _class(target: str, name: str, kind: type, method: str) -> Found:
    if needed := _required(kind):
        raise AgentLoadError(
            f"{SETTING}: {name} needs {needed[0]!r} to be built. Build one in that file, as "
            f"`agent = {name}(...)`, and name {target}::agent."
        )
    return Found(target, name, "custom", kind, method)


def _method_of(kind: type, entry_point: str) -> str:
    methods = [name for name in dir(kind) if source.users_function(getattr(kind, name, None))]
    public = [name for name in methods if not name.startswith("_")]
    usual = [name for name in METHODS if name in methods] or (public if len(public) == 1 else [])
    if not usual:
        example = f"{entry_point}.{next(iter(public), 'run')}"
        raise AgentLoadError(
            f"{SETTING}: {entry_point} is no agent of a kind that Arena knows. Name the function "
            f"or the method that takes the prompt, such as {example}."
        )
    return usual[0]


def _takes_a_prompt(value: Any) -> bool:
    if inspect.isroutine(value):
        needed = _required(value)
        asked = [name for name in needed if name not in _GIVEN_TO_A_FACTORY]
        return len(asked) == 1 and (value.__name__ in METHODS or asked[0] in PROMPT_NAMES)
    kind = value if inspect.isclass(value) else type(value)
    return any(source.users_function(getattr(kind, name, None)) for name in METHODS)


def _likeliest(module: ModuleType, target: str) -> str:
    public = {name: value for name, value in vars(module).items() if not name.startswith("_")}
    own = [
        name
        for name, value in public.items()
        if getattr(value if callable(value) else type(value), "__module__", "") == module.__name__
    ]
    built = outermost({name: value for name, value in public.items() if kind_of(value)}, module)
    factories = [name for name in own if _is_factory(public[name])]
    called = {n for name in factories for n in source.names_in(public[name]) if n != name}
    factories = [name for name in factories if name not in called]
    fit = [name for name in own if _takes_a_prompt(public[name])]
    functions = filter(None, (source.users_function(public[name]) for name in fit))
    helpers = {name for f in functions for name in source.names_in(f) if name != f.__name__}
    fit = [name for name in fit if name not in helpers]
    usual = [name for name in _USUAL_NAMES.split() if name in fit or name in built]
    named = [name for name in own if re.search(r"(?i)agent|assistant|bot$|graph", name)]
    named = [name for name in named if name in fit or not inspect.isclass(public[name])]
    instances = [
        name
        for name in fit
        if not inspect.isclass(public[name]) and not inspect.isroutine(public[name])
    ]
    for candidates in (built, usual[:1], *([] if built else [factories, instances, named, fit])):
        if len(candidates) == 1:
            return candidates[0]
    choices = built or factories or named or fit or own
    listed = f" It has: {', '.join(choices)}." if choices else ""
    raise AgentLoadError(
        f"{SETTING}: it is not plain which part of {target} is the agent.{listed} "
        f"Name it, as in {target}::{next(iter(choices), 'run')}."
    )
