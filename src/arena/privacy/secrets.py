"""Learning a config's secrets by value, so that none is written down wherever it then appears."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Callable, Iterator
from itertools import pairwise, starmap
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from arena.models.fields import Section
from arena.models.settings.config import ArenaConfig
from arena.models.settings.task import Suite
from arena.models.values import leaves
from arena.privacy.own_words import is_own_word
from reliable_agent import redaction
from reliable_agent.redaction import may_hold_secret, redact, redact_data, secrets_in

_VARIABLE = r"(?<!\$)\$\{(\w+)\}"
_LEFT_OUT = "[secret:0000]"
"""Stands for any text of `env` and `headers`. A hash would give a short one away."""
# Beside a variable, these are no secret: "Bearer ", "; session=" and ":".
_LABEL = r"""(?i)[\s;,&]*(?:[a-z_-]+=|(?:bearer|basic|token) +)|[\s;,&:@/"']*"""
_URL = r"""\b[a-z][a-z\d+.-]{0,30}://[^\s"'<>]+"""


def learn_secrets(config: ArenaConfig) -> None:
    """From now on, this process redacts them. Any section and any key is read."""
    data = config.model_dump(mode="json")
    settings = set(_settings(config))

    def is_setting(value: str) -> bool:
        return value in settings or is_own_word(value) or _names_code(value, config.folder)

    for held in _held(data, ""):
        for part in re.split(r"\$\{\w+\}", held):
            # "Bearer " or "session=" before a variable is no secret.
            if part == held or not re.fullmatch(r"[A-Za-z_ -]+[ =]", part):
                for secret in secrets_in(part):
                    if not is_setting(secret):
                        redaction.remember_secret(secret)
    for text in (leaf for leaf in leaves(data) if isinstance(leaf, str)):
        for name in re.findall(_VARIABLE, text):
            redaction.remember_variable(name, unless=is_setting)


def _held(data: Any, key: str) -> Iterator[str]:
    """The values in `env`, in `headers`, in URLs and after flags."""
    if isinstance(data, dict):
        for name, value in data.items():
            if key in ("env", "headers") and isinstance(value, str):
                yield value
            yield from _held(value, name)
    elif isinstance(data, list):
        yield from _after_flags([word for word in data if isinstance(word, str)], key)
        for item in data:
            yield from _held(item, key)
    elif isinstance(data, str):
        yield from re.findall(_URL, re.sub(r"\$\{\w+\}", "0", data))
        if key == "command" and " " in data:
            yield from _after_flags(_words(data), key)


def _after_flags(words: list[str], key: str) -> Iterator[str]:
    for previous, word in zip(["", *words], words, strict=False):
        found = re.fullmatch(r"(-*)[\w.-]+=(.+)", word)
        if found and (found[1] or key == "command"):
            yield found[2]
        if re.fullmatch(r"--?[A-Za-z][\w-]*", previous) and not word.startswith("-"):
            yield word


def _words(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError:
        return command.split()


def _settings(section: Any) -> Iterator[str]:
    """What the config states openly, such as its model and the names of its tools."""
    for _, value in section:
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, BaseModel):
                yield from _settings(item)
        if isinstance(value, str) and "://" not in value:
            yield value


def _names_code(value: str, folder: Path) -> bool:
    """As in `python -u agent.py` and `python -m shop.agent`."""
    module = value.replace(".", "/")
    try:
        return any((folder / name).exists() for name in (value, module, f"{module}.py"))
    except (OSError, ValueError):
        return False


def written_down(config: ArenaConfig) -> ArenaConfig:
    """Without its secrets, even those too short to be sought in a text."""
    return config.model_copy(update={"agent": _hidden(config.agent, "")})


def _hidden(value: Any, key: str) -> Any:
    if isinstance(value, Section):
        hidden = {name: new for name, old in value if (new := _hidden(old, name)) != old}
        return value.model_copy(update=hidden)
    if key in ("env", "headers"):
        return {name: _only_variables(text) for name, text in value.items()}
    if key == "command" and isinstance(value, list):
        return list(starmap(_after_flag, pairwise(["", *value])))
    if key == "command" and value:
        return _after_flag("", value)
    return [_hidden(item, key) for item in value] if isinstance(value, list) else value


def _after_flag(flag: str, word: str) -> str:
    """Without what follows a flag such as `--password`, also within a script for `sh -c`."""
    if flag.startswith("-") and not word.startswith("-") and _named(flag, word) != redact(word):
        return _only_variables(word)
    pair = r"""(?<!\S)(-[\w-]+)( +)("[^"]*"|'[^']*'|[^\s-]\S*)"""
    return re.sub(pair, lambda found: found[1] + found[2] + _after_flag(found[1], found[3]), word)


def _only_variables(value: str) -> str:
    parts = re.split(r"(?<!\$)(\$\{\w+\})", value)
    parts[::2] = [part if re.fullmatch(_LABEL, part) else _LEFT_OUT for part in parts[::2]]
    return "".join(parts) if parts[1:] or not value else _LEFT_OUT


def without_secrets(data: Any) -> Any:
    """Keys and tokens are taken out of the text. The shape is kept, so that it still validates."""
    if isinstance(data, dict):
        return {redact(key): _named(key, value) for key, value in data.items()}
    if isinstance(data, (list, tuple)):
        return [without_secrets(item) for item in data]
    return redact(data) if isinstance(data, str) else data


def _named(key: str, value: object) -> object:
    if isinstance(value, str):
        return next(iter(redact_data({key: value}).values()))
    return without_secrets(value)


def json_without_secrets(text: str) -> str:
    return json.dumps(without_secrets(json.loads(text))) if may_hold_secret(text) else text


def restorer(suite: Suite) -> Callable[[str], str]:
    """Puts back, in stored JSON, each secret that the suite itself speaks of.

    With `env: {MODE: production}`, a task that expects the word "production" must still pass.
    """
    known = redaction.known_secrets()
    if not known:
        return str
    texts = [str(leaf).casefold() for leaf in leaves(suite.model_dump(exclude_defaults=True))]
    whole = "\n".join(texts)
    turns = (turn for task in suite.tasks for turn in (task, *task.turns))
    sought = {w.casefold() for t in turns for w in (*t.expected_keywords, *t.forbidden_keywords)}
    spoken = {
        mark: json.dumps(value)[1:-1]
        for mark, value in known.items()
        if value.casefold() in whole or sought & set(re.split(r"[\W_]+", value.casefold()))
    }
    if not spoken:
        return str
    marks = re.compile("|".join(map(re.escape, spoken)))
    return lambda text: marks.sub(lambda found: spoken[found[0]], text)
