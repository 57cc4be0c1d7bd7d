"""Writes config.md from the settings' models, and commands.md from the commands' help.

Run it after changing either: python docs/write_reference.py
"""

import importlib
import re
import typing
from collections import Counter
from enum import Enum
from pathlib import Path

import click

from agent_evals.cli import main as agent_evals
from arena.cli.main import COMMANDS
from arena.models.fields import Section
from arena.models.settings.track_name import TrackName
from arena.schemas import MODELS
from arena.worlds.registry import WORLDS
from reliable_agent.cli import main as reliable_agent

GENERATED = "<!-- Written by docs/write_reference.py. -->"
RANGE = re.compile(r" \[[\d.<]*x[<>=\d.]+\]|; [\d.<]*x[<>=\d.]+")
CONFIG = """\
# Config reference

An unknown or repeated key is refused with its line. Code and suites are looked for beside the
config, then in the current folder. One item may stand where a list is due.
Defaults are in parentheses."""
NOTES = {
    "agent": "See [Agents](agents.md).",
    "agent.tools": "See [Tools](agents.md#tools).",
    "agent.state": "See [State](state.md). Text stands for `source`.",
    "agent.reset": "Text names a function.",
    "agent.model_proxy": "See [Proxies](proxies.md).",
    "agent.services": "See [Services](services.md).",
    "agent.services.routes": "Also the keys of a tool, but for `entry_point` and `raises`.",
    "eval": "See [Concepts](concepts.md).",
    "gate": "See [the gate](gate.md). Each floor is from 0 to 1.",
    "suite": "See [Suites](suites.md).",
    "tasks.user": "See [Conversations](conversations.md).",
    "tasks.turns": "Text stands for `prompt`. A turn also takes a task's expectations.",
    "tasks.expected_calls": "Text stands for `tool`.",
    "tasks.expected_changes": "Each names one [path](state.md#expected-changes).",
}
# These sections have the keys of another too, and list only their own.
OWN_KEYS = {"agent.services.routes": ("match", "name", "when"), "tasks.turns": ("prompt",)}
# These are checked against a registry, so their types do not list them.
CHOICES = {"tracks": list(TrackName), "world": list(WORLDS)}


def parts(annotation):
    yield annotation
    for argument in typing.get_args(annotation):
        yield from parts(argument)


def keys(model, path):
    """A section's fields, the required ones first."""
    fields = {name: model.model_fields[name] for name in OWN_KEYS.get(path, model.model_fields)}
    return sorted(fields.items(), key=lambda item: not item[1].is_required())


def sections(model, path=""):
    yield path, model
    for name, field in keys(model, path):
        for part in parts(field.annotation):
            if not typing.get_origin(part) and isinstance(part, type) and issubclass(part, Section):
                yield from sections(part, f"{path}.{name}".lstrip("."))


def as_yaml(value):
    if isinstance(value, list):
        return f"[{', '.join(map(as_yaml, value))}]"
    if isinstance(value, Enum):
        return value.value
    return str(value).lower() if isinstance(value, bool) else str(value)


def key_line(name, field):
    if not field.description:
        raise SystemExit(f"The setting {name} needs a description.")
    default = ""
    if field.is_required():
        default = " (required)"
    elif field.default_factory is None and field.default not in (None, "", [], {}, ()):
        default = f" (`{as_yaml(field.default)}`)"
    literals = (p for p in parts(field.annotation) if typing.get_origin(p) is typing.Literal)
    listed = CHOICES.get(name) or [choice for p in literals for choice in typing.get_args(p)]
    choices = ", ".join(f"`{choice}`" for choice in listed)
    return f"- `{name}`{default}: {field.description}" + (f" From: {choices}." if choices else "")


def config_page():
    blocks = [GENERATED, CONFIG]
    for kind, root in MODELS.items():
        for path, model in sections(root):
            title = path or kind
            if title != "config":
                blocks.append(f"{'###' if '.' in path else '##'} `{title}`")
            blocks += [NOTES[title]] if title in NOTES else []
            blocks.append("\n".join(key_line(*item) for item in keys(model, path)))
    return "\n\n".join(blocks) + "\n"


def options(command):
    """Each option's flags and help, as `--help` prints them, less the range of a number."""
    context = click.Context(command, show_default=True)
    found = (p.get_help_record(context) for p in command.params if isinstance(p, click.Option))
    return [
        (re.sub(r"(INTEGER|FLOAT) RANGE", "N", flags), RANGE.sub("", " ".join(told.split())))
        for flags, told in filter(None, found)
    ]


def commands_page():
    commands = {
        f"arena {name}": importlib.import_module(module).command
        for name, (module, _) in COMMANDS.items()
    }
    commands["python -m agent_evals run"] = agent_evals.commands["run"]
    commands["python -m reliable_agent"] = reliable_agent
    taken = {name: options(one) for name, one in commands.items()}
    common = [o for o, n in Counter(o for own in taken.values() for o in own).items() if n > 1]

    def listing(records):
        return "\n".join(f"- `{flags}`: {told}" for flags, told in records)

    blocks = [GENERATED, "# Commands", "Several commands share these options.", listing(common)]
    for name, command in commands.items():
        arguments = command.collect_usage_pieces(click.Context(command))[1:]
        shared = [f"[{option[0]}]" for option in taken[name] if option in common]
        blocks.append(f"## `{' '.join([name, *arguments, *shared])}`")
        blocks.append(" ".join(command.help.split()))
        blocks.append(listing(option for option in taken[name] if option not in common))
    return "\n\n".join(filter(None, blocks)) + "\n"


PAGES = {"config.md": config_page, "commands.md": commands_page}

if __name__ == "__main__":
    for page, text in PAGES.items():
        Path(__file__).with_name(page).write_text(text(), "utf-8")
