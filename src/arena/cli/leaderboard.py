"""`arena leaderboard`."""

from __future__ import annotations

import json
from dataclasses import asdict

import click

from arena.cli.common import json_option, store_option
from arena.leaderboard import Board, leaderboard
from arena.reporter.terminal import coloured, columns, wrapped
from arena.store.store import Store

_HEADER = ("Rank", "Agent", "Grade", "Score", "Critical", "Trials", "Run", "Ahead of")


@click.command("leaderboard")
@json_option
@store_option
def command(as_json: bool, store: str) -> None:
    """Rank the stored runs that have output.leaderboard_submit. Nothing leaves the machine."""
    with Store(store) as opened:
        found = leaderboard(opened.runs())
    if as_json:
        click.echo(json.dumps(asdict(found), indent=1))
    else:
        click.echo("\n\n".join([*map(_table, found.boards), *map(wrapped, found.notes)]))


def _table(board: Board) -> str:
    rows = [
        (
            f"{entry.rank}{'=' * entry.tied}",
            entry.agent,
            entry.grade,
            f"{entry.score:.2f}",
            str(entry.critical_findings),
            f"{entry.trials:,}",
            entry.run_id,
            ", ".join(entry.ahead_of) or "-",
        )
        for entry in board.entries
    ]
    heading = f"{coloured(board.setting.suite, None)}\n{wrapped(str(board.setting))}"
    return f"{heading}\n{columns([_HEADER, *rows])}"
