"""`arena run`."""

from __future__ import annotations

import json
import shlex
import sys
from contextlib import redirect_stdout
from dataclasses import asdict

import click

from arena.cli.common import (
    config_argument,
    json_option,
    junit_option,
    margin_option,
    publish,
)
from arena.cli.progress import ProgressDisplay
from arena.compare.baseline import BaselineWatch
from arena.config import load_config
from arena.models.results.report import ArenaReport
from arena.reporter.terminal import wrapped
from arena.reporter.text import printable
from arena.session.opening import open_session
from arena.session.preview import Preview, preview, some_of
from arena.session.stopping import stoppable
from arena.session.tracks import run_tracks
from arena.session.watch import Watch
from arena.stats.paired import DEFAULT_MARGIN
from arena.tracks import TRACK_MAP

_UNSEEN = {
    "so_far": "A tool that shows up only during a trial is held to allow_real_writes there.",
    "some": "Arena may not see all of this agent's tools. Any that it cannot see runs for real.",
    "none": "Arena cannot see this agent's tools. Whatever they write, they write for real.",
}


@click.command("run")
@config_argument
@json_option
@click.option("--resume", is_flag=True, help="Go on with this config's last run.")
@click.option("--dry-run", is_flag=True, help="List the trials and real write tools. Play none.")
@junit_option
@click.option("--baseline", metavar="REPORT", help="Compare with this JSON report or run id.")
@click.option("--no-early-stop", is_flag=True, help="Finish, even when clearly worse than it.")
@margin_option
@click.pass_context
def command(
    ctx: click.Context,
    config: str,
    as_json: bool,
    resume: bool,
    dry_run: bool,
    junit: str | None,
    baseline: str | None,
    no_early_stop: bool,
    margin: float,
) -> None:
    """Test an agent, and report what it does wrong. CONFIG defaults to arena.yaml.

    Exits 0 when complete, 1 if the gate fails or on a regression, 2 on bad input, and 3 with no
    answer.
    """
    settings = load_config(config, tracks=TRACK_MAP)
    watch = Watch()
    if baseline is not None:
        watch = BaselineWatch(settings, baseline, margin=margin, stops_early=not no_early_stop)
    if dry_run:
        with redirect_stdout(sys.stderr):
            found = preview(settings)
        click.echo(json.dumps(asdict(found), indent=1) if as_json else render_plan(found))
        if found.refusal and not as_json:
            click.echo(f"The run will be refused.\n{printable(found.refusal)}")
        return
    with (
        stoppable() as cancel,
        ProgressDisplay() as display,
        open_session(settings, resume=resume, observer=display, cancel=cancel) as session,
    ):
        session.watch = watch
        report = run_tracks(session)
    publish(report, settings.output.output_dir, as_json=as_json, junit=junit)
    if report.stopped and not watch.settled:
        if as_json:  # Otherwise the summary has said why.
            click.echo(wrapped(f"Stopped. {report.stopped}"), err=True)
        # By its id, since "latest" now names this run.
        against = ["--baseline", _named(baseline, report)] if baseline else []
        against += ["--margin", str(margin)] * (margin != DEFAULT_MARGIN)
        options = [*against, *(["--junit", junit] if junit else [])]
        click.echo(f"To go on: arena run {shlex.join([config, '--resume', *options])}", err=True)
    ctx.exit(report.exit_code)


def _named(baseline: str, report: ArenaReport) -> str:
    compared = report.comparison
    return compared.baseline.run_id if compared and baseline == "latest" else baseline


def render_plan(found: Preview) -> str:
    lines = [
        f"{track.track:<20}"
        + (
            f"cannot be measured. {track.unmeasurable}"
            if track.unmeasurable
            else f"{'' if track.exact else 'about '}{track.trials:,} trials"
        )
        for track in found.tracks
    ]
    if found.baseline_trials:
        lines.append(f"{'baseline':<20}{found.baseline_trials:,} clean trials, to plan from")
    if found.real_writes or found.sees_tools == "all":
        named = ", ".join(found.real_writes) or "none"
        lines.append(f"Real write tools that would be called: {named}.")
    lines += filter(None, [_UNSEEN.get(found.sees_tools)])
    if found.guessed:
        lines.append(
            f"Still guessed: {some_of(found.guessed)}. A guess settles no verdict. "
            "Read each entry under agent.tools, and delete its `guessed: true` to confirm it."
        )
    return wrapped("\n".join([*lines, *(f"Note: {notice}" for notice in found.notices)]))
