"""`arena report`."""

from __future__ import annotations

import os
from pathlib import Path

import click

from arena.cli.common import store_option
from arena.errors import StoreError
from arena.models.results.hunt import HuntReport
from arena.reporter.html.page import render_hunt_html
from arena.reporter.read import find_report
from arena.reporter.save import save_html, write_file
from arena.reporter.text import printable
from arena.store.commands import Commands
from arena.store.store import Store


@click.command("report")
@click.argument("run", default="latest")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write. By default RUN.html, beside the run's other reports.",
)
@store_option
def command(run: str, output: Path | None, store: str) -> None:
    """Write a run as one HTML file that needs no network.

    RUN is the id of a run or a hunt, or a JSON report. It defaults to the latest run.
    """
    folder = Path(os.path.expanduser(store))
    if found := _hunt(run, store):
        path = write_file(output or folder / f"{found[0].run_id}.html", render_hunt_html(*found))
    else:
        report, source = find_report(run, store), Path(run)
        if source.is_file():
            folder = source.parent
            if output and output.exists() and output.samefile(source):
                raise click.UsageError(f"--output is {source} itself. Name another file.")
            output = output or source.with_name(f"{source.name.removesuffix('.json')}.html")
        path = save_html(report, output or folder / f"{report.run_id}.html", folder)
    click.echo(printable(str(path)))


def _hunt(name: str, store: str) -> tuple[HuntReport, Commands] | None:
    try:
        with Store(store) as opened:
            run = opened.run(name)
            hunt = run.hunt()
    except StoreError:
        return None  # It may be a file. If not, `find_report` says what is wrong.
    if run.kind == "hunt" and hunt is None:
        raise StoreError(f"Hunt {run.id} has no result yet. {run.how_to_finish}")
    return (hunt, run.commands()) if hunt else None
