"""YAML that keeps scalars as typed, refuses repeated keys and remembers its lines."""

from __future__ import annotations

import re
from typing import Any

import yaml

from arena.errors import ConfigError
from arena.files.document import Document, Location
from arena.files.text import DEEPEST
from arena.models.fields import Unquoted

MOST_ALIASED_VALUES = 1_000_000
_NUMBER = re.compile(r"[-+]?(?:0|[1-9]\d{0,99})(\.\d+)?([eE][-+]?\d{1,2})?", re.ASCII)
_WORDS = {"true": True, "false": False, "null": None, "~": None}
# No-break spaces come with text copied from a web page. To YAML they are not spaces.
_SPACING = re.compile(r"(?m)^[ \xa0]*(?:-[ \xa0]+)*(?:[\w-]+:[ \xa0]+)?")
_CURLY_QUOTED = re.compile("“([^“”]*)”|‘([^‘’]*)’")
_CUT_AT_A_NUMBER = re.compile(r" #[A-Z]{0,3}-?\d")
_THOUSANDS = re.compile(r"[$€£]?\d{1,3},\d{3}(?!\d)")
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def parse_yaml(text: str, name: str) -> Document:
    if "\xa0" in text:
        text = _SPACING.sub(lambda found: found[0].replace("\xa0", " "), text)
    lines = re.split("[\n\x85\u2028\u2029]", text)
    try:
        refuse_deep_nesting(text, name)
        roots = [root for root in yaml.compose_all(text, Loader=_Loader) if root.value != ""]
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = mark.line if mark else 0
        fix = _fix("".join(lines[line : line + 1]), str(error))
        raise ConfigError(f"{name}:{line + 1}: not valid YAML ({error.problem}). {fix}") from None
    except yaml.YAMLError as error:
        reason = str(error).splitlines()[0]
        raise ConfigError(f"{name}: not valid YAML ({reason}). Remove that character.") from None
    if not roots:
        raise ConfigError(f"{name}: the file is empty.")
    if roots[1:]:
        line = roots[1].start_mark.line + 1
        raise ConfigError(f"{name}:{line}: a second document starts. Remove the '---' above it.")
    data = _Builder(name, lines, len(text) + MOST_ALIASED_VALUES).build(roots[0], 0)
    return Document(name, data, lambda location: _line(roots[0], location))


def _fix(line: str, problem: str) -> str:
    if "nesting depth" in problem:
        return f"The data is nested over {DEEPEST} deep. Flatten it."
    if "\t" in line:
        return "Indent with spaces, not tabs."
    if "\\" in line and "quoted scalar" in problem:
        return "Put single quotes round text that holds a backslash."
    return (
        "Check the indentation, and put quotes round text that holds ': ' or starts with a symbol."
    )


def refuse_deep_nesting(text: str, name: str) -> None:
    """Look before composing, because the C composer recurses until the process dies."""
    depth = 0
    for event in yaml.parse(text, Loader=_Loader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > DEEPEST:
            raise ConfigError(f"{name}: the data is nested over {DEEPEST} deep. Flatten it.")


class _Builder:
    def __init__(self, name: str, lines: list[str], most_values: int) -> None:
        self._lines = lines
        self._is_json = "".join(lines[:3]).lstrip().startswith("{")
        self._name = name
        self._left = most_values

    def build(self, node: yaml.Node, depth: int) -> Any:
        self._left -= 1
        if depth > DEEPEST or self._left < 0:
            raise self._error(node, "its aliases expand without end. Write the data out")
        if isinstance(node, yaml.SequenceNode):
            self._refuse_split_number(node)
            return [self.build(item, depth + 1) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, depth)
        text = node.value
        if getattr(node, "style", None):
            return text
        if text.lower() in _WORDS:
            return Unquoted.of(text, _WORDS[text.lower()])
        if number := _NUMBER.fullmatch(text):
            return Unquoted.of(text, float(text) if any(number.groups()) else int(text))
        return self._plain_text(node) if text else None

    def _plain_text(self, node: yaml.Node) -> str:
        text: str = node.value
        if _CUT_AT_A_NUMBER.match(self._text_from(node.end_mark)):
            raise self._error(
                node,
                "YAML takes ' #' for the start of a comment, and drops the rest. Put quotes "
                "round the text, or a space after the '#' of a comment",
            )
        if quoted := _CURLY_QUOTED.fullmatch(text):
            return quoted[1] or quoted[2] or ""
        if text.startswith("“") and "”" not in text:
            raise self._error(node, 'a curly quote is not closed. Use straight ones: "')
        return text

    def _refuse_split_number(self, node: yaml.SequenceNode) -> None:
        for item in node.value if node.flow_style and not self._is_json else ():
            if found := _THOUSANDS.match(self._text_from(item.start_mark)):
                raise self._error(
                    item,
                    f"{found[0]} in a list is two items. Put quotes round it if it is one number, "
                    "or a space after the comma",
                )

    def _text_from(self, mark: Any) -> str:
        line = self._lines[mark.line] if mark.line < len(self._lines) else ""
        return line[mark.column : mark.column + 40]

    def _mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, item in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._error(key, "a key must be text. Put quotes round text with braces")
            if key.value in own:
                first = _line(node, [key.value])
                raise self._error(
                    key, f"the key {key.value!r} is given twice (also on line {first}). Keep one"
                )
            value = self.build(item, depth + 1)
            if key.value != "<<":
                is_null = isinstance(value, Unquoted) and value.value is None
                own[key.value] = None if is_null else value
                continue
            for source in value if isinstance(value, list) else [value]:
                if not isinstance(source, dict):
                    raise self._error(key, "'<<' merges keys and values. Point it at a mapping")
                merged = {**source, **merged}
        return {**merged, **own}

    def _error(self, node: yaml.Node, message: str) -> ConfigError:
        return ConfigError(f"{self._name}:{node.start_mark.line + 1}: {message}.")


def _line(node: yaml.Node, location: Location) -> int:
    line: int = node.start_mark.line
    for step in location:
        if isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            node = node.value[step]
            line = node.start_mark.line
        elif isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if key.value == step:
                    node, line = value, key.start_mark.line
                    break
    return line + 1
