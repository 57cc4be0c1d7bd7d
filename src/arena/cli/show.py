"""`arena show`."""

from __future__ import annotations

import sys

import click

from arena.cli.common import store_option
from arena.reporter.terminal import coloured, render_timeline, wrapped
from arena.reporter.text import printable
from arena.reporter.timeline import timeline
from arena.store.store import Store


@click.command("show")
@click.argument("trial")
@click.option("--run", "run_id", metavar="RUN", help="By default the newest run with that trial.")
@store_option
def command(trial: str, run_id: str | None, store: str) -> None:
    """Print a trial: what was asked, done and shown. The start of its id is enough."""
    with Store(store) as opened:
        run, trial_id = opened.find_trial(trial, opened.run(run_id) if run_id else None)
        history = run.history(trial_id)
        status, reason, verdicts = run.verdict(trial_id)
        masker = run.masker.for_task(history.task)
    case = masker.data(history.case)
    click.echo(printable(f"Trial {trial_id} of run {run.id}"))
    click.echo(printable(f"Task {case.task_id}, on {history.trial.track}: {case.condition}\n"))
    click.echo(render_timeline(timeline(history, masker, longest_text=sys.maxsize // 2)))
    click.echo(f"\nVerdict: {coloured(status, status)}")
    reasons = [f"{name} ({v.status}): {v.told}." for name, v in verdicts.items()]
    for line in reasons or ([f"{reason.removesuffix('.')}."] if reason else []):
        click.echo(wrapped(masker.text(line), 2))
