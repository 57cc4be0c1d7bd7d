"""Which module-level variables a function reads, changes or overwrites, told from its syntax."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Iterator
from functools import cache
from types import FunctionType
from typing import Literal, NamedTuple

from arena.account.guesses import word_set
from arena.init import source
from arena.init.variables import Variable, instances_of, is_holder, variable_of

CHANGING = word_set(
    """append appendleft extend insert add update pop popleft popitem remove discard clear
    setdefault set sort reverse subtract put"""
)
_COPIES = word_set("deepcopy copy dict asdict str len sum int float bool repr dumps model_dump")
_NEW = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp)
_DEEPEST_CALL = 6
_MOST_FLOWS = 3_000


class Part(NamedTuple):
    """A variable's value, or something inside it."""

    variable: Variable
    depth: int = 0
    key: str | None = None
    """The key that leads into the value, where the code spells it out."""


class Use(NamedTuple):
    kind: Literal["reads", "changes", "empties", "assigns"]
    """`empties` and `assigns` leave nothing of what the part held."""
    part: Part


Parts = frozenset[Part]


def uses_in(function: FunctionType) -> set[Use]:
    """Its own, and those that its callees make of the values that it passes or gets back."""
    return _flow(function, frozenset(), 0).uses


def own_uses(function: FunctionType) -> set[Use]:
    """Those that it makes with no other function in between."""
    return _flow(function, frozenset(), _DEEPEST_CALL).uses


def changes_a_variable(function: FunctionType) -> bool:
    """Whether a statement of its own does so, perhaps on a record that a callee found."""
    return _flow(function, frozenset(), 0).changes


def made_here(nodes: list[ast.AST]) -> set[str]:
    """The variables that hold a new list, set or dict."""
    fresh = set()
    for node in nodes:
        if isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value:
            maker = source.dotted(node.value) if isinstance(node.value, ast.Call) else ""
            copied = maker.split(".")[-1] in ("dict", "list", "set", "sorted", "copy", "deepcopy")
            if copied or isinstance(node.value, _NEW):
                targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                fresh |= {target.id for target in targets if isinstance(target, ast.Name)}
    return fresh


@cache
def _flow(function: FunctionType, given: frozenset[tuple[str, Parts]], depth: int) -> _Flow:
    return _Flow(function, dict(given), depth)


class _Flow:
    """Follows the variables into one function's locals. The order of statements is ignored."""

    def __init__(self, function: FunctionType, given: dict[str, Parts], depth: int) -> None:
        self.uses: set[Use] = set()
        self.changes = False
        self.returned: Parts = frozenset()
        self._function, self._depth = function, depth
        nodes = source.nodes_of(function)
        self._fresh = made_here(nodes)
        shared = {name for n in nodes if isinstance(n, ast.Global) for name in n.names}
        stored = (n.id for n in nodes if isinstance(n, ast.Name) and type(n.ctx) is ast.Store)
        names = {*inspect.signature(function).parameters, *stored} - shared
        self._locals: dict[str, Parts] = dict.fromkeys(names, frozenset())
        self._locals.update({**_imported_in(nodes), **_known_on_entry(function), **given})
        for node in nodes * 2:  # Twice, for an alias of an alias.
            self._bind(node)
        for node in nodes:
            self._note(node)

    def _bind(self, node: ast.AST) -> None:
        match node:
            case ast.Assign(targets=targets, value=value):
                parts = self._parts(value)
            case ast.AnnAssign(target=target, value=value) | ast.NamedExpr(target, value):
                targets, parts = [target], self._parts(value)
            case ast.For() | ast.AsyncFor() | ast.comprehension():
                targets, parts = [node.target], _inside(self._parts(node.iter))
            case ast.withitem(value, ast.Name() as target):
                targets, parts = [target], self._parts(value)
            case _:
                return
        for name in (n for target in targets for n in ast.walk(target)):
            if type(name) is ast.Name and type(name.ctx) is ast.Store and name.id in self._locals:
                self._locals[name.id] |= parts

    def _note(self, node: ast.AST) -> None:
        target: ast.expr
        match node:
            case ast.Return(value) | ast.Yield(value):
                self.returned |= self._parts(value)
            case ast.AugAssign(target=target):
                self._add("changes", self._target(target))
            case ast.Delete(targets):
                for target in targets:
                    self._store(target, "changes")
            case ast.Assign(targets=targets):
                for target in targets:
                    self._store(target, "assigns")
            case ast.AnnAssign(target=target):
                self._store(target, "assigns")
            case ast.Call(func=ast.Attribute(owner, method)) if not self._is_fresh(owner):
                changed = (p for p in self._parts(owner) if method in CHANGING)
                direct = frozenset(p for p in changed if p.depth or not is_holder(p.variable.value))
                self._add("empties" if method == "clear" else "changes", direct)
        if isinstance(node, (ast.Name, ast.Attribute, ast.Call)):
            self._add("reads", self._parts(node))

    def _store(self, target: ast.expr, kind: Literal["changes", "assigns"]) -> None:
        match target:
            case ast.Tuple(items) | ast.List(items):
                for item in items:
                    self._store(item, kind)
            case ast.Subscript(owner, ast.Slice(None, None)) if not self._is_fresh(owner):
                self._add("empties", self._parts(owner))
            case _:
                self._add(kind, self._target(target))

    def _target(self, target: ast.expr) -> Parts:
        if isinstance(target, ast.Name):
            local = target.id in self._locals
            home = Variable(self._function.__globals__["__name__"], (target.id,))
            return frozenset(() if local else [Part(home.holder.member(target.id))])
        owner = getattr(target, "value", None)
        return frozenset() if self._is_fresh(owner) else self._parts(target)

    def _is_fresh(self, node: ast.AST | None) -> bool:
        return isinstance(node, ast.Name) and node.id in self._fresh and node.id in self._locals

    def _add(self, kind: Literal["reads", "changes", "empties", "assigns"], parts: Parts) -> None:
        self.changes |= kind != "reads" and bool(parts)
        self.uses.update(Use(kind, part) for part in parts)

    def _parts(self, node: ast.AST | None) -> Parts:
        """What the expression's value may be, or be made of."""
        match node:
            case None | ast.Compare() | ast.JoinedStr() | ast.BinOp():
                return frozenset()
            case ast.Name(name) if name in self._locals:
                return self._locals[name]
            case ast.Name(name) if name in self._function.__globals__:
                return frozenset(
                    [Part(Variable(self._function.__globals__["__name__"]).member(name))]
                )
            case ast.Attribute(owner, name):
                return frozenset(_member(part, name) for part in self._parts(owner))
            case ast.Subscript(owner, key):
                return _inside(self._parts(owner), source.text_of(key))
            case ast.Call():
                return self._result_of(node)
        return frozenset().union(*map(self._parts, ast.iter_child_nodes(node)))

    def _result_of(self, call: ast.Call) -> Parts:
        name = source.dotted(call.func).rpartition(".")[2]
        if callees := list(self._callees(call)):
            return frozenset().union(*(self._follow(call, *callee) for callee in callees))
        if name in _COPIES:
            return frozenset()
        owner = (
            self._parts(call.func.value) if isinstance(call.func, ast.Attribute) else frozenset()
        )
        key = source.text_of(call.args[0]) if call.args and name in ("get", "setdefault") else None
        return _inside(owner, key) or _inside(frozenset().union(*map(self._parts, call.args)))

    def _callees(self, call: ast.Call) -> Iterator[tuple[FunctionType, Parts | None]]:
        """Each of the user's functions that it may call, and what `self` then is."""
        if not isinstance(call.func, ast.Attribute):
            named = (p.variable.value for p in self._parts(call.func) if not p.depth)
            yield from ((f, None) for f in map(source.users_function, named) if f)
            return
        for part in self._parts(call.func.value):
            if part.depth:  # A record in a store, whose class cannot be known.
                methods = source.methods().get(call.func.attr, ())
                yield from ((method, frozenset([part])) for method in methods)
            elif function := source.users_function(part.variable.member(call.func.attr).value):
                yield function, frozenset([part]) if part.variable.path else None

    def _follow(self, call: ast.Call, callee: FunctionType, receiver: Parts | None) -> Parts:
        # In a large program the ways down are too many. Each callee is read on its own anyway.
        if self._depth >= _DEEPEST_CALL or _flow.cache_info().currsize > _MOST_FLOWS:
            return frozenset()
        names = list(inspect.signature(callee).parameters)
        takes_self = receiver is not None and names[:1] in (["self"], ["cls"])
        values = [*[receiver or frozenset()] * takes_self, *map(self._parts, call.args)]
        given = dict(zip(names, values, strict=False))
        given.update({word.arg: self._parts(word.value) for word in call.keywords if word.arg})
        flow = _flow(callee, frozenset(item for item in given.items() if item[1]), self._depth + 1)
        self.uses |= flow.uses
        return flow.returned


def _known_on_entry(function: FunctionType) -> dict[str, Parts]:
    """`self`, and the defaults and closed-over values that are module-level objects too."""
    parameters = inspect.signature(function).parameters
    values = {name: parameter.default for name, parameter in parameters.items()}
    values.update(source.closure_of(function))
    found = {name: variable_of(value) for name, value in values.items()}
    known = {name: frozenset([Part(variable)]) for name, variable in found.items() if variable}
    for name in {"self", "cls"}.intersection(parameters):
        owners = instances_of(function.__qualname__.rpartition(".")[0])
        known[name] = frozenset(
            Part(v) for v in owners if inspect.isclass(v.value) == (name == "cls")
        )
    return known


def _imported_in(nodes: list[ast.AST]) -> dict[str, Parts]:
    found = {}
    for node in (node for node in nodes if isinstance(node, (ast.Import, ast.ImportFrom))):
        for alias in node.names:
            module = getattr(node, "module", None)
            variable = Variable(module).member(alias.name) if module else Variable(alias.name)
            found[alias.asname or alias.name] = frozenset([Part(variable)])
    return found


def _member(part: Part, name: str) -> Part:
    if not part.depth and is_holder(part.variable.value):
        return Part(part.variable.member(name))
    return part._replace(depth=min(part.depth + 1, 2))


def _inside(parts: Parts, key: str | None = None) -> Parts:
    return frozenset(
        Part(part.variable, min(part.depth + 1, 2), part.key if part.depth else key)
        for part in parts
    )
