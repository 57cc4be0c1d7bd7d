"""`arena check`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import asdict

import click

from arena.checkup import Checkup, Estimate, Tried, check_config
from arena.cli.common import config_argument, json_option
from arena.cli.run import render_plan
from arena.config import load_config
from arena.reporter.terminal import coloured, render_timeline, wrapped
from arena.reporter.text import printable
from arena.session.preview import some_of
from arena.session.stopping import stoppable
from arena.tracks import TRACK_MAP


@click.command("check")
@config_argument
@json_option
@click.pass_context
def command(ctx: click.Context, config: str, as_json: bool) -> None:
    """Try one trial, and say what a run can measure and will cost. CONFIG defaults to arena.yaml.

    Exits 0 when ready, 2 if a run would be refused, and 3 if the trial did not finish or a track
    cannot be measured.
    """
    settings = load_config(config, tracks=TRACK_MAP)
    with stoppable() as cancel:
        checkup = check_config(settings, cancel)
    if as_json:
        click.echo(json.dumps({"format_version": 1, **asdict(checkup)}, indent=1))
    else:
        tasks = f"{checkup.tasks:,} task{'s' * (checkup.tasks != 1)}"
        click.echo(wrapped(f"{config} is valid, the agent loads, and the suite has {tasks}."))
        click.echo(f"\n{render_plan(checkup.plan)}")
        for part in _parts(checkup):
            click.echo(f"\n{part}")
    ctx.exit(checkup.exit_code)


def _parts(checkup: Checkup) -> Iterator[str]:
    if checkup.trial:
        yield _trial(checkup.trial)
        if checkup.trial.question:
            yield _user_to_add(checkup.trial.task_id, checkup.trial.question)
    if checkup.estimate:
        yield wrapped(_cost(checkup.estimate))
    if idle := checkup.passed_by_doing_nothing:
        named = some_of(f"{task_id} (by {way})" for task_id, way in idle.items())
        yield wrapped(
            f"An agent that does nothing would pass: {named}. Unless that is right, give each "
            "expected_calls, or a keyword that only the work can give."
        )
    else:
        yield "An agent that does nothing would pass no task."
    if checkup.plan.refusal:  # Not wrapped, since it holds lines to paste.
        yield f"{coloured('Not ready.', 'fail')}\n{printable(checkup.plan.refusal)}"
    elif checkup.problems:
        yield f"{coloured('Not ready.', 'fail')}\n" + wrapped("\n".join(checkup.problems), 2)
    else:
        yield coloured("Ready to run.", "pass")


def _trial(trial: Tried) -> str:
    lines = [f"One trial of {printable(trial.task_id)}: {coloured(trial.status, trial.status)}"]
    lines += [wrapped(f"{trial.reason}.", 2)] if trial.reason else []
    return "\n".join([*lines, render_timeline(trial.steps)])


def _user_to_add(task_id: str, question: str) -> str:
    """The block is not wrapped, since it is there to be pasted."""
    asked = question.rpartition("?")[0] or question
    when = json.dumps(r"\W+".join(re.findall(r"\w+", asked)[-3:]) or ".", ensure_ascii=False)
    lead = wrapped(
        f"The agent asked a question and made no call, so no fault can strike it. Give the task "
        f"{printable(task_id)} a user who answers:"
    )
    return f'{lead}\n\n    user:\n      replies:\n        - {{when: {when}, say: "YOUR ANSWER"}}'


def _cost(estimate: Estimate) -> str:
    seconds = estimate.seconds
    time = f"{seconds / 60:,.0f} minutes" if seconds > 120 else f"{max(seconds, 2):.0f} seconds"
    lead = f"At that rate, {estimate.trials:,} trials take roughly {time}"
    if estimate.tokens is None:
        return f"{lead}. No model usage was seen, so their cost is unknown."
    if estimate.cost_usd is None:
        price = "Their cost is unknown: give the model's price under eval.prices."
        return f"{lead} and {estimate.tokens:,} tokens. {price}"
    return (
        f"{lead}, {estimate.tokens:,} tokens and ${max(estimate.cost_usd, 0.01):,.2f}. "
        "Retries, longer conversations and a judge add to that."
    )
