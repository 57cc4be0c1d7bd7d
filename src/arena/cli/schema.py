"""`arena schema`."""

from __future__ import annotations

import click

from arena.schemas import MODELS, schema_text


@click.command("schema")
@click.argument("kind", type=click.Choice(list(MODELS)))
def command(kind: str) -> None:
    """Print the JSON schema of a config or a suite, for an editor."""
    click.echo(schema_text(kind), nl=False)
