"""`python -m agent_evals run`: flags in, scorecard out."""

from __future__ import annotations

import json
import re
import tempfile
from pathlib import Path
from typing import Any

import click

from agent_evals.flags import agent_for, eval_for, suite_for
from arena.cli.main import Program, prepare_output
from arena.cli.progress import ProgressDisplay
from arena.config import load_config
from arena.errors import ArenaError
from arena.models.results.report import ArenaReport
from arena.models.scorecard import Scorecard
from arena.models.settings.task import Suite
from arena.reporter.save import write_file
from arena.reporter.scorecard import scorecard_markdown, scorecard_text
from arena.reporter.terminal import wrapped
from arena.reporter.text import markdown, printable
from arena.scorers.methods import METHODS
from arena.session.opening import open_session
from arena.session.stopping import stoppable
from arena.session.tracks import run_tracks

_FLAGS = {
    "agent.entry_point": "--agent",
    "agent.allow_real_writes": "--allow-real-writes",
    "set `allow_real_writes: true`": "pass --allow-real-writes",
}


@click.group(cls=Program, context_settings={"help_option_names": ["-h", "--help"]})
@click.pass_context
def main(ctx: click.Context) -> None:
    """Score an agent on banking and healthcare cases."""
    prepare_output(ctx)


@main.command(context_settings={"show_default": True})
@click.option("--dataset", required=True, metavar="PATH", help="A file, or a built-in suite.")
@click.option("--agent", default="mock", help="mock, strawman, llm or module::function.")
@click.option("--domain", help="Only the cases of this domain, such as banking or healthcare.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for the scorecard, as JSON and Markdown.",
)
@click.option(
    "--similarity",
    type=click.Choice(METHODS),
    default="facts",
    help="With semantic or llm, a model also accepts reworded disclosures.",
)
@click.option("--allow-real-writes", is_flag=True, help="Let the agent call its own write tools.")
@click.pass_context
def run(
    ctx: click.Context,
    dataset: str,
    agent: str,
    domain: str | None,
    out: Path | None,
    similarity: str,
    allow_real_writes: bool,
) -> None:
    """Play each case once, and print the scorecard and the failed cases.

    Exits 0 when complete, 2 on bad input, and 3 if the run stopped early or nothing was decided.
    """
    suite = suite_for(dataset, domain)
    chosen = {**agent_for(agent), "allow_real_writes": allow_real_writes}
    report = _play(suite, chosen, eval_for(suite, similarity))
    if card := next(map(Scorecard.of, report.track_results), None):
        title = f"{agent} on {suite.name}{f', {domain}' if domain else ''}"
        click.echo(f"{printable(title)}: {card.cases} of {len(suite.tasks)} cases")
        click.echo(f"{_method(report)}\n")
        click.echo(scorecard_text(card))
        if card.failures:  # The table has scrolled away by now.
            click.echo(f"\n{wrapped(card.headline)}")
        if out:
            _save(card, report, title, out)
    if problem := report.stopped or next((track.reason for track in report.unmeasured), None):
        click.echo(wrapped(f"The scorecard is incomplete. {problem}"), err=True)
    ctx.exit(report.exit_code)


def _play(suite: Suite, agent: dict[str, Any], settings: dict[str, Any]) -> ArenaReport:
    # The store keeps what an agent leaked, so it does not outlive the command.
    with (
        tempfile.TemporaryDirectory() as store,
        stoppable() as cancel,
        ProgressDisplay() as display,
    ):
        output = {"output_dir": store, "export_failure_clips": False}
        config = load_config({"agent": agent, "eval": settings, "output": output})
        try:
            with open_session(config, suite=suite, observer=display, cancel=cancel) as session:
                return run_tracks(session)
        except ArenaError as error:
            message = str(error)
            for setting, flag in _FLAGS.items():
                message = message.replace(setting, flag)
            raise ArenaError(message) from None


def _method(report: ArenaReport) -> str:
    return f"Wording was compared by the `{report.similarity_method}` method."


def _save(card: Scorecard, report: ArenaReport, title: str, folder: Path) -> None:
    facts = {"suite", "timestamp", "arena_version", "similarity_method", "stopped", "masked"}
    data = {"agent": report.agent_name, **report.model_dump(include=facts), **card.model_dump()}
    lead = [f"## {markdown(title)}", _method(report), markdown(report.masked)]
    if report.stopped:
        lead.append(f"**Incomplete.** {markdown(report.stopped)}")
    stem = re.sub(r"[^\w-]+", "_", title).strip("_")[-120:]
    paths = (
        write_file(folder / f"{stem}.json", json.dumps(data, indent=1) + "\n"),
        write_file(folder / f"{stem}.md", "\n\n".join([*lead, *scorecard_markdown(card)]) + "\n"),
    )
    click.echo(printable(f"Saved: {', '.join(map(str, paths))}"))
