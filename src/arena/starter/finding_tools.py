"""Telling which of the functions that a plain Python agent can reach are its tools."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Collection, Iterator
from itertools import islice
from types import FunctionType

from arena.account.guesses import DEEDS, READING, name_words, word_set
from arena.starter import effects, source

_HELPER_WORDS = word_set(
    """parse extract format render normalize normalise classify detect route log audit retry
    retries retrying backoff llm model prompt reply respond answer handle dispatch main init client
    connect connection config settings remember history memory"""
)
_LOGS = word_set("log audit trace")
_PLUMBING = word_set("get post put patch delete request execute query call load save db api http")
_PROMPT_NAMES = word_set("prompt messages user_input user_message utterance")
_DEEPEST_TABLE = 4
_LARGEST_TABLE = 500


def find_tools(
    agent: FunctionType, known: Collection[object]
) -> tuple[dict[str, FunctionType], list[str]]:
    """Its tools by name, beside those `known`, and each sign of a write that no tool covers.

    A tool is a function that it keeps in a table, or the last step before the world is touched.
    """
    search = _Search(agent, known)
    tools: dict[str, FunctionType] = {}
    unguarded = []
    for function in search.outside_tools(agent, {}):
        if not search.is_tool(function):
            # No entry point can name a function that is defined inside another.
            nested = "<" in function.__qualname__ and function in search.tabled
            signs = (effects.own_changes if nested else effects.changes_outside)(function)
            unguarded += [f"{function.__name__} {sign}" for sign in islice(signs, 1)]
        elif function not in known:
            taken = function.__name__ in tools
            tools[function.__qualname__.replace(".", "_") if taken else function.__name__] = (
                function
            )
    return tools, unguarded


class _Search:
    def __init__(self, agent: FunctionType, known: Collection[object]) -> None:
        self._agent, self._known = agent, known
        self._used: dict[FunctionType, list[FunctionType]] = {}
        self.tabled: set[FunctionType] = set()
        self._visit(agent)

    def outside_tools(
        self, start: FunctionType, seen: dict[FunctionType, None]
    ) -> list[FunctionType]:
        """What can be reached from `start`. What only a tool calls is part of that tool."""
        if start not in seen:
            seen[start] = None
            for other in () if self.is_tool(start) else self._used[start]:
                self.outside_tools(other, seen)
        return list(seen)

    def is_tool(self, function: FunctionType) -> bool:
        if function in self._known:
            return True
        if function is self._agent or "<" in function.__qualname__ or _is_part_of_agent(function):
            return False
        if function in self.tabled:
            return True
        if function.__name__.startswith("_"):
            return any(effects.changes_outside(function)) and not _is_plumbing(function)
        # Faults must strike beneath the agent's own error handling, so a mere step is no tool.
        others = [f for f in self._used[function] if f is not function and not _is_plumbing(f)]
        is_step = any(_acts(f) for f in others if not f.__name__.startswith("_"))
        return any(effects.own_changes(function)) or (_acts(function) and not is_step)

    def _visit(self, function: FunctionType) -> None:
        if function in self._used:
            return
        used = self._used[function] = []
        for value in source.values_used(function):
            tabled = list(_in_table(value, _DEEPEST_TABLE))
            self.tabled.update(tabled)
            used += filter(None, [source.users_function(value), *tabled])
        for other in used:
            self._visit(other)


def _acts(function: FunctionType) -> bool:
    if _is_part_of_agent(function):
        return False
    if any(effects.changes(function)) or effects.reaches_out(function):
        return True
    # Its code is harmless, so it is a placeholder for a tool, a look-up, or only a helper.
    words = name_words(function.__name__)
    returned = (n.value for n in source.nodes_of(function) if isinstance(n, ast.Return))
    holds_data = any(isinstance(value, (dict, list)) for value in source.values_used(function))
    if READING.intersection(words) and holds_data:
        return True
    return bool(DEEDS.intersection(words[:1])) or (
        words[:1] not in (["make"], ["build"]) and any(map(_is_records, returned))
    )


def _is_records(value: ast.expr | None) -> bool:
    items = value.elts if isinstance(value, ast.List) else [value]
    return any(isinstance(item, ast.Dict) for item in items)


def _is_part_of_agent(function: FunctionType) -> bool:
    """Whether it reads the prompt, asks the model, words the answer or runs the other tools."""
    words = name_words(function.__name__)
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        return True
    return (
        (not _HELPER_WORDS.isdisjoint(words) and not any(effects.changes_outside(function)))
        or bool(_LOGS.intersection(words[:1]))
        or not _PROMPT_NAMES.isdisjoint(inspect.signature(function).parameters)
        or _asks_a_model(function)
        or (
            words[:1] in (["run"], ["call"], ["use"], ["execute"])
            and words[-1] in ("tool", "tools")
        )
    )


def _is_plumbing(function: FunctionType) -> bool:
    return _PLUMBING.issuperset(name_words(function.__name__))


def _asks_a_model(function: FunctionType) -> bool:
    return any(
        effects.ASKS_A_MODEL.search(source.dotted(c.func)) for c in source.calls_in(function)
    )


def _in_table(value: object, depth: int) -> Iterator[FunctionType]:
    """The functions in a dict or a list, and those that a list of tool schemas names."""
    if not isinstance(value, (dict, list, tuple)) or not depth or len(value) > _LARGEST_TABLE:
        return
    if isinstance(value, dict) and value.keys() & {"parameters", "input_schema"}:
        namesakes = (vars(m).get(str(value.get("name"))) for m in source.users_modules())
        yield from filter(None, map(source.users_function, namesakes))
    for item in value.values() if isinstance(value, dict) else value:
        yield from filter(None, [source.users_function(item)])
        yield from _in_table(item, depth - 1)


def tools_asked_for(agent: FunctionType) -> list[str]:
    """The names that an agent looks up in the `tools` that Arena hands it."""
    nodes = ast.walk(source.module_syntax(inspect.getmodule(agent) or ast))
    named = (
        source.text_of(node.slice)
        for node in nodes
        if isinstance(node, ast.Subscript) and ast.unparse(node.value).split(".")[-1] == "tools"
    )
    return list(dict.fromkeys(filter(None, named)))
