"""`arena dashboard`."""

from __future__ import annotations

import click

from arena.cli.common import store_option
from arena.dashboard.server import serve


@click.command("dashboard")
@click.option("--port", type=click.IntRange(1, 65535), help="By default 8501, or the next free.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@store_option
def command(port: int | None, no_browser: bool, store: str) -> None:
    """Set up, watch and read runs in a browser. Only this machine can reach it."""
    serve(store, port, open_browser=not no_browser)
