"""`arena replay`."""

from __future__ import annotations

import json
from dataclasses import asdict

import click

from arena.cli.common import DEFAULT_CONFIG, json_option
from arena.hunt import replay
from arena.hunt.terminal import render_replay
from arena.session.stopping import stoppable


@click.command("replay")
@click.argument("bundle", type=click.Path())
@click.option("--config", default=DEFAULT_CONFIG, type=click.Path(), show_default=True)
@click.option("--live", is_flag=True, help="Use the real tools and model, under the same faults.")
@click.option("--repeats", type=click.IntRange(1), help="Trials. By default, enough to tell.")
@json_option
@click.pass_context
def command(
    ctx: click.Context, bundle: str, config: str, live: bool, repeats: int | None, as_json: bool
) -> None:
    """Run the config's agent against a bundle's recording, with no key.

    The recording stands in for each tool that Arena sees. Any other runs for real.

    Exits 1 if the failure is reproduced, 0 if it is fixed, 2 on bad input, and 3 if the agent
    leaves the recording or there is no answer.
    """
    with stoppable() as cancel:
        result = replay(bundle, config, live=live, repeats=repeats, cancel=cancel)
    click.echo(json.dumps(asdict(result), indent=1) if as_json else render_replay(result))
    ctx.exit(result.exit_code)
