"""`arena rescore`."""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from typing import get_args

import click

from arena.cli.common import json_option, publish, store_option
from arena.cli.progress import ProgressDisplay
from arena.config import load_config
from arena.models.settings.config import SimilarityMethod
from arena.session.rescoring import rescore
from arena.store.store import Store


@click.command("rescore")
@click.argument("run", default="latest")
@click.option(
    "--config",
    type=click.Path(),
    help="Take the checks, scorer, gate, tool facts and expectations from this file as it is now.",
)
@click.option(
    "--check", "checks", multiple=True, metavar="FILE::FUNCTION", help="Add a check. Repeatable."
)
@click.option("--similarity", type=click.Choice(get_args(SimilarityMethod)), help="The method.")
@click.option("--judge-model", metavar="MODEL", help="The judge's model.")
@click.option("--judge-provider", metavar="PROVIDER", help="The judge's provider.")
@store_option
@json_option
@click.pass_context
def command(
    ctx: click.Context,
    /,
    run: str,
    config: str | None,
    checks: tuple[str, ...],
    store: str,
    as_json: bool,
    **settings: str | None,
) -> None:
    """Score a stored run's trials again, with no agent call. RUN defaults to the latest.

    The result is a new run, and RUN stays as it was. Exit codes are those of `arena run`.
    """
    newer = load_config(config) if config else None
    if newer and ctx.get_parameter_source("store") is click.core.ParameterSource.DEFAULT:
        store = newer.output.output_dir
    stated = {name: value for name, value in settings.items() if value}
    with Store(store) as opened, ProgressDisplay() as display, redirect_stdout(sys.stderr):
        old = opened.run(run)
        report = rescore(opened, old, newer=newer, checks=checks, settings=stated, observer=display)
    publish(report, store, as_json=as_json)
    ctx.exit(report.exit_code)
