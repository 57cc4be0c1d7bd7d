"""`python -m reliable_agent "task"`."""

from __future__ import annotations

import json
import re
import sys
from dataclasses import asdict
from typing import Any

import click

from reliable_agent.building import build_agent
from reliable_agent.catalog import retirement_notice
from reliable_agent.errors import BadKey, SetupError, UnknownModel
from reliable_agent.redaction import redact, redact_data
from reliable_agent.result import RunResult

_BAD_SETUP, _NO_ANSWER = 2, 3


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("task", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print the result and its spans as JSON.")
def main(task: tuple[str, ...], as_json: bool) -> None:
    """Give TASK to an agent that has a calculator and a test for primes.

    Settings come from the environment and from .env. AGENT_BACKEND is claude (the default),
    cohere, openai, openai_compatible or fake, which needs no key.

    Exits 0 with an answer, 2 on a bad setting, and 3 if the run stops early.
    """
    try:
        agent = build_agent()
        if notice := retirement_notice(agent.backend.model):
            _say(f"Note: {notice}", err=True)
        result = agent.run(" ".join(task))
    except SetupError as error:
        _say(f"Error: {error}", err=True)
        sys.exit(_BAD_SETUP)
    except KeyboardInterrupt:
        _say("Interrupted.", err=True)
        sys.exit(_NO_ANSWER)
    if as_json:
        click.echo(json.dumps(redact_data(_as_data(result)), indent=2))
    elif result.answer:
        _say(result.answer)
    _say(_summary(result, agent.backend.model), err=True)
    if not result.ok:
        _say(f"Stopped early ({result.stop_reason}). {result.detail}", err=True)
        sys.exit(_BAD_SETUP if isinstance(result.error, BadKey | UnknownModel) else _NO_ANSWER)


def _as_data(result: RunResult) -> dict[str, Any]:
    return {
        "format_version": 1,
        "answer": result.answer,
        "stop_reason": result.stop_reason,
        "detail": result.detail,
        "steps": result.steps,
        "usage": result.usage and asdict(result.usage),
        "cost_usd": result.cost_usd,
        "trace": [asdict(span) for span in result.trace],
    }


def _summary(result: RunResult, model: str) -> str:
    tokens = "unknown" if result.usage is None else f"{result.usage.total_tokens:,}"
    cost = "unknown" if result.cost_usd is None else f"${result.cost_usd:.4f}"
    spent = f"steps {result.steps}, tokens {tokens}, cost {cost}, {result.trace[0].seconds:.2f} s"
    return f"[{model}: {result.stop_reason}, {spent}]"


def _say(text: str, *, err: bool = False) -> None:
    """A model's text must not drive the terminal, nor fail to encode for it."""
    shown = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda m: ascii(m[0])[1:-1], redact(text))
    encoding = (sys.stderr if err else sys.stdout).encoding or "utf-8"
    click.echo(shown.encode(encoding, "backslashreplace").decode(encoding), err=err)
