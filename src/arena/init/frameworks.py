"""Telling a framework's agent from its parts, by type, and a factory by what its code builds."""

from __future__ import annotations

import ast
import inspect
from types import FunctionType, ModuleType
from typing import Any

from arena.adapters.loading.reachable import reachable
from arena.init import source
from arena.intercept.wrappers import is_a

_AGENTS = {
    "langgraph": ("langchain_react", "Pregel"),
    "langchain_classic": ("langchain_react", "AgentExecutor"),
    "langchain_core": ("langchain_react", "RunnableWithMessageHistory"),
    "agents": ("openai_agents", "Agent"),
    "pydantic_ai": ("pydantic_ai", "AbstractAgent"),
    "crewai": ("crewai", "Crew", "Agent", "Flow"),
    "strands": ("strands", "Agent", "MultiAgentBase"),
    "reliable_agent": ("reliable_agent", "Agent"),
}
_BUILDERS = {"langgraph": "StateGraph", "strands": "GraphBuilder"}
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DEEPEST = 4


def kind_of(value: Any) -> str | None:
    """The `agent.type` of an agent. CrewAI's decorated class and a flow's class count as one."""
    if isinstance(value, type):
        is_flow = is_a(value, "crewai", "Flow") and not value.__module__.startswith("crewai")
        return "crewai" if is_flow or getattr(value, "is_crew_class", False) is True else None
    while is_a(type(value), "langchain_core", "RunnableBinding", "RunnableRetry"):
        value = value.bound
    return _kind_of_class(type(value))


def outermost(agents: dict[str, Any], module: ModuleType) -> list[str]:
    """Of a module's agents, those that are no part of another. The one that it runs comes alone."""
    held = {name: {id(part) for part in reachable(agent)} for name, agent in agents.items()}

    def holds(outer: str, inner: str) -> bool:
        return id(agents[inner]) in held[outer]

    tops = [n for n in agents if all(holds(n, other) for other in agents if holds(other, n))]
    run = _named_where_it_runs(module)
    tops = [name for name in tops if name in run] or tops
    # Agents that hand over to each other are one team, whose way in is defined last.
    return tops[-1:] if all(holds(tops[-1], name) for name in tops) else tops


def builds_an_agent(function: FunctionType, depth: int = 0) -> bool:
    """Whether all that it returns is a new agent. One that runs an agent returns its answer."""
    nodes = source.nodes_of(function)
    inner = {id(n) for f in nodes if isinstance(f, _FUNCTIONS) for n in ast.walk(f)}
    own = [node for node in nodes if id(node) not in inner]
    assigned = {
        source.dotted(node.targets[0] if isinstance(node, ast.Assign) else node.target): node.value
        for node in own
        if isinstance(node, (ast.Assign, ast.AnnAssign))
    }

    def made_by(value: ast.expr | None) -> ast.expr | None:
        value = assigned.get(value.id) if isinstance(value, ast.Name) else value
        value = value.value if isinstance(value, ast.Await) else value
        return value.func if isinstance(value, ast.Call) else None

    def is_agent(value: ast.expr | None) -> bool:
        if (called := made_by(value)) is None:
            return False
        if isinstance(called, ast.Attribute) and called.attr in ("compile", "build"):
            builder = _resolved(made_by(called.value), function)
            return isinstance(builder, type) and any(is_a(builder, *b) for b in _BUILDERS.items())
        return _makes_an_agent(_resolved(called, function), depth)

    returned = [node.value for node in own if isinstance(node, ast.Return)]
    return bool(returned) and all(map(is_agent, returned))


def _kind_of_class(kind: type) -> str | None:
    found = (name for package, (name, *types) in _AGENTS.items() if is_a(kind, package, *types))
    return next(found, None)


def _makes_an_agent(called: Any, depth: int) -> bool:
    if isinstance(called, type):
        return _kind_of_class(called) is not None
    if own := source.users_function(called):
        return depth < _DEEPEST and builds_an_agent(own, depth + 1)
    # Such as `create_agent`, whose annotations cannot all be evaluated.
    return inspect.isroutine(called) and "CompiledStateGraph" in str(
        getattr(called, "__annotations__", {}).get("return")
    )


def _resolved(node: ast.expr | None, function: FunctionType) -> Any:
    first, *rest = source.dotted(node).split(".") if node else [""]
    found = function.__globals__.get(first)
    for name in rest:
        found = getattr(found, name, None) if isinstance(found, ModuleType) else None
    return found


def _named_where_it_runs(module: ModuleType) -> set[str]:
    """The names in its undecorated functions and its `__main__` block. A tool is decorated."""
    places = (
        node
        for node in source.module_syntax(module).body
        if isinstance(node, ast.If) or (isinstance(node, _FUNCTIONS) and not node.decorator_list)
    )
    return {node.id for place in places for node in ast.walk(place) if isinstance(node, ast.Name)}
