"""`arena runs`."""

from __future__ import annotations

import click

from arena.cli.common import store_option
from arena.reporter.read import grade_of
from arena.reporter.terminal import columns
from arena.store.store import Store


@click.command("runs")
@store_option
def command(store: str) -> None:
    """List the stored runs, the newest first."""
    with Store(store) as opened:
        rows = [
            (
                run.id,
                run.kind,
                run.state,
                grade_of(run) or "-",
                "-" if run.score is None else f"{run.score:.2f}",
                str(run.trial_count()),
                run.agent,
                run.suite_name,
            )
            for run in opened.runs()
        ]
    header = ("Run", "Kind", "State", "Grade", "Score", "Trials", "Agent", "Suite")
    click.echo(columns([header, *rows]))
