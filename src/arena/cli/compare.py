"""`arena compare`."""

from __future__ import annotations

import click

from arena.cli.common import json_option, margin_option, store_option
from arena.compare import compare_reports
from arena.reporter import markdown, terminal
from arena.reporter.read import find_report


@click.command("compare")
@click.argument("baseline")
@click.argument("candidate")
@json_option
@click.option("--markdown", "as_markdown", is_flag=True, help="Print it for a pull request.")
@click.option("--all", "whole", is_flag=True, help="List every task that moved, and every finding.")
@margin_option
@store_option
@click.pass_context
def command(
    ctx: click.Context,
    baseline: str,
    candidate: str,
    as_json: bool,
    as_markdown: bool,
    whole: bool,
    margin: float,
    store: str,
) -> None:
    """Say whether CANDIDATE is worse than BASELINE. Each is a JSON report, a run id or "latest".

    Exits 0 if it is better or no worse, 1 if it is worse or has a new critical finding, 2 on bad
    input, and 3 if the runs cannot tell.
    """
    if as_json and as_markdown:
        raise click.UsageError("Give --json or --markdown, not both.")
    found = compare_reports(
        find_report(baseline, store), find_report(candidate, store), margin=margin
    )
    if as_json:
        click.echo(found.model_dump_json(indent=1).encode())
    elif as_markdown:
        click.echo(markdown.render_comparison(found).encode())
    else:
        click.echo(terminal.render_comparison(found, whole=whole))
    ctx.exit(found.exit_code)
