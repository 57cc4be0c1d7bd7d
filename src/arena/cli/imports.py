"""`arena import`."""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from pathlib import Path

import click

from arena.cli.common import json_option, junit_option, publish, store_option
from arena.cli.progress import ProgressDisplay
from arena.config import load_config
from arena.recordings.drafts import Draft, refuse_to_overwrite
from arena.recordings.exports import read_export
from arena.recordings.importing import import_recordings


@click.command("import")
@click.argument("path", type=click.Path())
@click.option("--format", "format_name", metavar="NAME", help="Read only this format.")
@click.option(
    "--writes",
    multiple=True,
    metavar="TOOL,...",
    help="The tools that change something. The others are then taken to be reads.",
)
@click.option(
    "--config", type=click.Path(), help="Take the tools, checks, scorer and gate from this file."
)
@click.option(
    "--to-suite",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Write the requests as a YAML suite, and a draft of the tools beside it.",
)
@store_option
@json_option
@junit_option
@click.pass_context
def command(
    ctx: click.Context,
    path: str,
    format_name: str | None,
    writes: tuple[str, ...],
    config: str | None,
    to_suite: Path | None,
    store: str,
    as_json: bool,
    junit: str | None,
) -> None:
    """Score conversations that were recorded elsewhere.

    PATH is a file or a folder of OpenTelemetry, OpenInference, Langfuse, LangSmith, Inspect or
    tau-bench exports, or of messages. Exits 0 unless it cannot be read or the gate of --config
    does not hold.
    """
    settings = load_config(config) if config else None
    if settings and ctx.get_parameter_source("store") is click.core.ParameterSource.DEFAULT:
        store = settings.output.output_dir
    names = [name.strip() for listed in writes for name in listed.split(",") if name.strip()]
    if to_suite:
        refuse_to_overwrite(to_suite)
    draft = Draft() if to_suite else None
    export = read_export(Path(path), format_name)
    with ProgressDisplay() as display, redirect_stdout(sys.stderr):
        report = import_recordings(Path(path), export, store, settings, names, display, draft)
    publish(report, store, as_json=as_json, junit=junit)
    if draft and to_suite:
        click.echo(draft.write(to_suite), err=True)
    ctx.exit(report.exit_code)
