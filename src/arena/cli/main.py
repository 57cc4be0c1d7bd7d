"""The table of commands, and the one place where errors become exit codes."""

from __future__ import annotations

import atexit
import gc
import importlib
import os
import sys
from typing import Any

import click

from arena._version import __version__
from arena.errors import ArenaError, Interrupted

# The help is repeated here so that `arena --help` imports none of them.
COMMANDS = {
    "init": ("arena.cli.init", "Write a config and a starter suite for your agent."),
    "check": ("arena.cli.check", "Try one trial, and say what a run can measure and will cost."),
    "run": ("arena.cli.run", "Test an agent, and report what it does wrong."),
    "compare": ("arena.cli.compare", "Say whether one run is worse than another."),
    "import": ("arena.cli.imports", "Score conversations that were recorded elsewhere."),
    "hunt": ("arena.cli.hunt", "Search for the faults that break an agent, and shrink them."),
    "replay": ("arena.cli.replay", "Run an agent against a bundle, to see if it still fails."),
    "bundle": ("arena.cli.bundle", "Keep a failed trial as a replay bundle and a test."),
    "show": ("arena.cli.show", "Print a trial: what was asked, done and shown."),
    "rescore": ("arena.cli.rescore", "Score a stored run again, with no agent call."),
    "runs": ("arena.cli.runs", "List the stored runs."),
    "report": ("arena.cli.report", "Write a run as one HTML file."),
    "schema": ("arena.cli.schema", "Print the JSON schema of a config or a suite."),
    "dashboard": ("arena.cli.dashboard", "Set up, watch and read runs in a browser."),
    "leaderboard": ("arena.cli.leaderboard", "Rank the stored runs of each suite."),
}


class Program(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ArenaError as error:
            from arena.reporter.text import printable
            from reliable_agent.redaction import redact

            click.echo(f"Error: {printable(redact(str(error)))}", err=True)
            ctx.exit(2)
        except (Interrupted, KeyboardInterrupt):
            click.echo("Interrupted.", err=True)
            ctx.exit(3)


def prepare_output(ctx: click.Context) -> None:
    if os.environ.get("NO_COLOR"):
        ctx.color = False
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")


class _Commands(Program):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        # Imports and runs make many small objects and few cycles, so collecting often is waste.
        gc.set_threshold(50_000, 20, 100)
        atexit.register(gc.freeze)
        if cmd_name == "run" and not ctx.resilient_parsing:
            from arena.engine.launcher import warm_up

            warm_up()
        command: click.Command = importlib.import_module(COMMANDS[cmd_name][0]).command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, entry[1]) for name, entry in COMMANDS.items()])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="arena")
@click.pass_context
def main(ctx: click.Context) -> None:
    """Find out what an AI agent does when its tools fail, with evidence."""
    prepare_output(ctx)
