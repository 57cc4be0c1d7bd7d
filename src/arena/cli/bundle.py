"""`arena bundle`."""

from __future__ import annotations

import json
from dataclasses import asdict

import click

from arena.cli.common import json_option, store_option
from arena.hunt.save_failure import keep_trial
from arena.hunt.terminal import commands_for
from arena.reporter.terminal import wrapped
from arena.store.store import Store


@click.command("bundle")
@click.argument("trial")
@click.option("--run", "run_id", metavar="RUN", help="By default the newest run with that trial.")
@store_option
@json_option
def command(trial: str, run_id: str | None, store: str, as_json: bool) -> None:
    """Write a failed trial's replay bundle and its test. The start of its id is enough."""
    with Store(store) as opened:
        run, trial_id = opened.find_trial(trial, opened.run(run_id) if run_id else None)
        kept = keep_trial(run, trial_id)
    commands = run.commands(here=True)
    lines = [wrapped(kept.message), *commands_for(kept.bundle, kept.test, commands)]
    click.echo(json.dumps(asdict(kept), indent=1, default=str) if as_json else "\n".join(lines))
