"""What several commands share."""

from __future__ import annotations

from pathlib import Path

import click

from arena.models.results.report import ArenaReport
from arena.reporter import save_report
from arena.reporter.save import write_file
from arena.reporter.terminal import render_summary
from arena.reporter.text import printable
from arena.stats.paired import DEFAULT_MARGIN
from arena.store.commands import DEFAULT_CONFIG as DEFAULT_CONFIG
from arena.store.commands import usual_store

config_argument = click.argument("config", default=DEFAULT_CONFIG, type=click.Path())
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print the JSON, and nothing else, on standard output."
)
junit_option = click.option(
    "--junit", type=click.Path(dir_okay=False), help="Write JUnit XML to this file too."
)
margin_option = click.option(
    "--margin",
    default=DEFAULT_MARGIN,
    show_default=True,
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    metavar="SHARE",
    help="The fall in pass rate that `no_worse` must rule out.",
)


store_option = click.option(
    "--store",
    default=usual_store,
    type=click.Path(),
    metavar="FOLDER",
    help=f"Where the runs are. By default the output_dir of ./{DEFAULT_CONFIG}, or reports.",
)


def publish(
    report: ArenaReport, folder: str | Path, *, as_json: bool, junit: str | None = None
) -> None:
    """Write the report's files, and print its summary or its JSON."""
    paths = save_report(report, folder)
    if as_json:
        click.echo(paths["json"].read_bytes(), nl=False)
    else:
        click.echo(render_summary(report, folder))
    click.echo(printable(f"Reports: {', '.join(map(str, paths.values()))}"), err=as_json)
    if junit:
        from arena.reporter.junit import junit_xml

        write_file(Path(junit), junit_xml(report))
