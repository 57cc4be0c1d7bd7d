"""What a config would run or reach, read from its text alone. Nothing is imported."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from arena.adapters.transport.template import TURN_VALUES, names_in
from arena.models.settings.config import ArenaConfig

_EFFECTS = {
    "command": "Starts the program",
    "env": "Sets the variables",
    "url": "Sends requests to",
    "openai_url": "Sends model requests, with your key, to",
    "anthropic_url": "Sends model requests, with your key, to",
    "headers": "Sends the headers",
    "source": "Reads the state from",
    "openapi": "Reads the file",
    "cluster": "Sends trials to the cluster",
    "models_dir": "Loads models from",
    "task_suite": "Reads the suite, and runs any function that it names",
    **dict.fromkeys(("entry_point", "reset", "deps", "checks", "invariants"), "Imports and runs"),
    "raises": "Imports",
    **dict.fromkeys(("model", "paraphrase_model", "judge_model", "user_model"), "Calls the model"),
    **dict.fromkeys(
        ("provider", "paraphrase_provider", "judge_provider", "user_provider"), "Calls the provider"
    ),
}
_MAY_NAME_CODE = ("approvals", "source", "faults", "failed_when", "succeeded_when", "writes_when")
_DATA = ("returns", "parameters", "request", "inputs", "prices")
_OWN_MODEL = ("custom", "http", "command")


class Exposure(NamedTuple):
    setting: str
    effect: str
    value: str


def exposures(config: ArenaConfig) -> list[Exposure]:
    data = config.model_dump(mode="json", include={"agent", "eval"})
    found = list(_walk(data, ""))
    agent = config.agent
    if "::" in agent.type:
        found.insert(0, Exposure("agent.type", "Imports and runs", agent.type))
    elif agent.type not in _OWN_MODEL and not (agent.entry_point or agent.model):
        found.insert(0, Exposure("agent.type", "Calls the default model of", agent.type))
    own_tracks = [str(track) for track in config.eval.tracks if "::" in track]
    found += [Exposure("eval.tracks", "Imports and runs", track) for track in own_tracks]
    if variables := sorted(names_in(data["agent"]) - {*TURN_VALUES, *agent.inputs}):
        found.append(Exposure("agent", "Reads from your environment", ", ".join(variables)))
    if agent.allow_real_writes:
        found.append(Exposure("agent.allow_real_writes", "Calls for real", "your own write tools"))
    return found


def _walk(data: Any, place: str) -> Iterator[Exposure]:
    if isinstance(data, list):
        for index, item in enumerate(data):
            yield from _walk(item, f"{place}[{index}]")
    elif isinstance(data, dict):
        for key, value in data.items():
            setting = f"{place}.{key}".lstrip(".")
            if key == "reset" and isinstance(value, dict):
                yield from _walk(value, setting)
            elif key in _MAY_NAME_CODE and (code := [v for v in _listed(value) if "::" in v]):
                yield Exposure(setting, "Imports and runs", ", ".join(code))
            elif key in _EFFECTS and value:
                yield Exposure(setting, _EFFECTS[key], _text(key, value))
            elif key not in _DATA:
                yield from _walk(value, setting)


def _listed(value: Any) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if type(item) is str]


def _text(key: str, value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}={item}" for name, item in value.items())
    if isinstance(value, list):
        return shlex.join(value) if key == "command" else ", ".join(value)
    return str(value)
