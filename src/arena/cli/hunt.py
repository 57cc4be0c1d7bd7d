"""`arena hunt`."""

from __future__ import annotations

import os
import shlex
from pathlib import Path

import click

from arena.cli.common import config_argument, json_option
from arena.cli.progress import ProgressDisplay
from arena.config import load_config
from arena.hunt import hunt
from arena.hunt.terminal import render_hunt
from arena.reporter.save import write_file
from arena.session.stopping import stoppable
from arena.store.commands import Commands

_POSITIVE = click.FloatRange(0, 1e9, min_open=True)


@click.command("hunt")
@config_argument
@json_option
@click.option("--resume", is_flag=True, help="Go on with this config's last hunt.")
@click.option("--max-trials", "trials", type=click.IntRange(1), help="Stop after this many trials.")
@click.option("--max-dollars", "dollars", type=_POSITIVE, help="Stop before spending more.")
@click.option("--max-minutes", "minutes", type=_POSITIVE, help="Start no trial after this long.")
@click.option("--shrink", "trial", metavar="TRIAL", help="Only shrink this stored, failed trial.")
@click.pass_context
def command(
    ctx: click.Context,
    /,
    config: str,
    as_json: bool,
    resume: bool,
    trial: str | None,
    **limits: float | None,
) -> None:
    """Search for the faults that break an agent, and shrink each to a test that you can keep.

    CONFIG defaults to arena.yaml, and the limits to its eval.budget. Exits 1 with findings, 0 if
    the whole search found none, 2 on bad input, and 3 with no answer.
    """
    settings = load_config(config)
    stated = {name: limit for name, limit in limits.items() if limit is not None}
    settings.eval.budget = settings.eval.budget.model_copy(update=stated)
    with stoppable() as cancel, ProgressDisplay() as display:
        report = hunt(settings, resume=resume, trial=trial, observer=display, cancel=cancel)
    text = report.model_dump_json(indent=1) + "\n"
    folder = Path(os.path.expanduser(settings.output.output_dir))
    write_file(folder / f"hunt-{report.run_id}.json", text)
    commands = Commands(folder, report.run_id, config, here=True)
    click.echo(text.encode() if as_json else render_hunt(report, commands), nl=not as_json)
    if report.stopped:
        shrinking = f" --shrink {shlex.quote(trial)}" if trial else ""
        click.echo(f"To go on: arena hunt {shlex.quote(config)}{shrinking} --resume", err=True)
    ctx.exit(report.exit_code)
