"""`arena import`."""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from pathlib import Path

import click

from arena.cli.common import json_option, junit_option, publish, store_option
from arena.cli.progress import ProgressDisplay
from arena.config import load_config
from arena.recordings.importing import import_recordings


@click.command("import")
@click.argument("file", type=click.Path())
@click.option(
    "--writes",
    multiple=True,
    metavar="TOOL,...",
    help="The tools that change something. The others are then taken to be reads.",
)
@click.option(
    "--config", type=click.Path(), help="Take the tools, checks, scorer and gate from this file."
)
@store_option
@json_option
@junit_option
@click.pass_context
def command(
    ctx: click.Context,
    file: str,
    writes: tuple[str, ...],
    config: str | None,
    store: str,
    as_json: bool,
    junit: str | None,
) -> None:
    """Score conversations that were recorded elsewhere.

    FILE is JSON Lines, a trial a row: `task_id`, with OpenAI or Anthropic `messages`, a `passed`
    label, or both. Exits 0 unless a row is bad or the gate of --config does not hold.
    """
    settings = load_config(config) if config else None
    if settings and ctx.get_parameter_source("store") is click.core.ParameterSource.DEFAULT:
        store = settings.output.output_dir
    names = [name.strip() for listed in writes for name in listed.split(",") if name.strip()]
    with ProgressDisplay() as display, redirect_stdout(sys.stderr):
        report = import_recordings(Path(file), store, settings, names, display)
    publish(report, store, as_json=as_json, junit=junit)
    ctx.exit(report.exit_code)
