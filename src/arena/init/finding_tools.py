"""Telling which of the functions that a plain Python agent can reach are its tools."""

from __future__ import annotations

import ast
import inspect
import re
from collections.abc import Collection, Iterator
from itertools import islice
from types import FunctionType

from arena.account.guesses import DEEDS, READING, name_words, word_set
from arena.adapters.frameworks.handlers import handles_failures
from arena.init import effects, source
from arena.init.stores import stores_of
from arena.init.uses import Use, changes_a_variable, own_uses, uses_in
from arena.init.variables import Variable, database_of

_HELPER_WORDS = word_set(
    """parse extract format render normalize normalise classify detect route log audit retry
    retries retrying backoff llm model prompt reply respond answer handle dispatch main init client
    connect connection config settings remember history memory"""
)
_LOGS = word_set("log audit trace")
_PLUMBING = word_set("get post put patch delete request execute query call load save db api http")
_PROMPT_NAMES = word_set("prompt messages user_input user_message utterance")
_LOST = re.compile(r"Timeout|ConnectionError|OSError")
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
            outside = effects.changes_outside(function, by_text=not search.passes_work_on(function))
            signs = effects.own_changes(function) if nested else outside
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
        changed = stores_of([agent, *self.tabled]).in_memory
        self._data = {v for v in changed if not effects.CONVERSATION.search(v.name)}
        self._fallible = set(self._expected_to_fail())
        self._records = {v for v in changed if not effects.is_bookkeeping(v.name)}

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
        if function is self._agent or "<" in function.__qualname__ or _converses(function):
            return False
        if function in self.tabled:
            return not _is_named_as_a_helper(function) or self._serves_data(function)
        # Faults must strike beneath the agent's own error handling, so a mere step is no tool.
        if self.passes_work_on(function):
            return False
        if _is_private(function):
            return any(effects.changes_outside(function)) and not _is_plumbing(function)
        if _is_named_as_a_helper(function) and not self._serves_data(function):
            return False
        steps = [f for f in self._public_callees(function) if not _is_plumbing(f)]
        if any(map(self._acts, steps)) and not self._is_at_the_backend(function):
            return changes_a_variable(function) or any(effects.changes_outside(function))
        return self._acts(function) or any(effects.own_changes(function))

    def passes_work_on(self, function: FunctionType) -> bool:
        """Whether it leaves the backend to other functions, and is there to handle their errors."""
        helpers = (f for f in self._reached(function) if _is_private(f) or not self._acts(f))
        handles = any(map(_catches, [function, *helpers]))
        return (
            (handles or _is_private(function) or _converses(function))
            and not self._is_at_the_backend(function)
            and any(map(self._acts, self._public_callees(function)))
        )

    def _is_at_the_backend(self, function: FunctionType) -> bool:
        called = (source.dotted(call.func) for call in source.calls_in(function))
        runs_sql = any(name.endswith(".execute") for name in called)
        own = "execute" in (callee.__name__ for callee in self._used[function])
        return (runs_sql and not own) or _touches(own_uses(function), self._records)

    def _reached(self, function: FunctionType) -> list[FunctionType]:
        """Those that it calls, itself or through private helpers."""
        found = [function]
        for each in found:
            if each is function or _is_private(each):
                found += [f for f in dict.fromkeys(self._used[each]) if f not in found]
        return found[1:]

    def _public_callees(self, function: FunctionType) -> list[FunctionType]:
        return [f for f in self._reached(function) if not _is_private(f)]

    def _expected_to_fail(self) -> Iterator[str]:
        """What the agent hands to a retry helper, or calls alone in a `try` for a timeout."""
        retrying = {f.__name__ for f in self._used if _catches(f)}
        own = {f.__name__ for f in self._used}
        for node in (node for function in self._used for node in source.nodes_of(function)):
            if isinstance(node, ast.Call) and _last_name(node.func) in retrying:
                named = (a for a in node.args[:1] if isinstance(a, (ast.Name, ast.Attribute)))
                yield from map(_last_name, named)
            elif isinstance(node, ast.Try) and any(
                _LOST.search(ast.unparse(handler.type)) for handler in node.handlers if handler.type
            ):
                inside = (n for line in node.body for n in ast.walk(line) if type(n) is ast.Call)
                called = own.intersection(_last_name(call.func) for call in inside)
                yield from called if len(called) == 1 else ()

    def _serves_data(self, function: FunctionType) -> bool:
        """Whether it works on the backend and gives a reply, whatever it is called."""
        returns = (n.value for n in source.nodes_of(function) if isinstance(n, ast.Return))
        replies = any(value and not isinstance(value, ast.Constant) for value in returns)
        asked = set(inspect.signature(function).parameters) - {"self", "cls"}
        meant = bool(asked) or not _is_named_as_a_helper(function)
        return replies and meant and _touches(uses_in(function), self._data)

    def _acts(self, function: FunctionType) -> bool:
        if _converses(function):
            return False
        if self._serves_data(function):
            return True
        fallible = function.__name__ in self._fallible and not _catches(function)
        return not _is_named_as_a_helper(function) and (fallible or _looks_like_a_tool(function))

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


def _catches(function: FunctionType) -> bool:
    return handles_failures(function.__code__)


def _is_private(function: FunctionType) -> bool:
    return function.__name__.startswith("_")


def _last_name(node: ast.AST) -> str:
    return source.dotted(node).rpartition(".")[2]


def _touches(uses: set[Use], kept: set[Variable]) -> bool:
    variables = {use.part.variable for use in uses}
    return bool(variables & kept) or any(database_of(variable.value) for variable in variables)


def _looks_like_a_tool(function: FunctionType) -> bool:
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


def _converses(function: FunctionType) -> bool:
    """Whether it reads the prompt, asks the model, runs other tools or streams the answer."""
    names = [name for name in inspect.signature(function).parameters if name != "self"]
    # `post(channel, messages)` takes no prompt, though `work(prompt)` may keep notes.
    telling = names[:1] if changes_a_variable(function) else names
    return (
        inspect.isgeneratorfunction(function)
        or inspect.isasyncgenfunction(function)
        or not _PROMPT_NAMES.isdisjoint(telling)
        or _asks_a_model(function)
        or _runs_the_tools(function)
    )


def _runs_the_tools(function: FunctionType) -> bool:
    words, given = name_words(function.__name__), inspect.signature(function).parameters
    if any(getattr(call.func, "id", "") in given for call in source.calls_in(function)):
        return not changes_a_variable(function)
    return words[:1] in (["run"], ["call"], ["use"], ["execute"]) and words[-1] in ("tool", "tools")


def _is_named_as_a_helper(function: FunctionType) -> bool:
    words = name_words(function.__name__)
    helps = not _HELPER_WORDS.isdisjoint(words) and not any(effects.changes_outside(function))
    return helps or bool(_LOGS.intersection(words[:1]))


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
