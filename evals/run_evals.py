"""`python -m evals.run_evals`: the default agent on a task file, with a gate on its success."""

from __future__ import annotations

import io
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import click

from arena.config import load_config
from arena.errors import ArenaError, ConfigError
from arena.models.results.outcome import Outcome
from arena.models.trials.trial import Trial
from arena.reporter.save import write_file
from arena.reporter.text import exported, markdown, printable, table
from arena.session.opening import open_session
from arena.session.reporting import usage_of
from arena.tracks import TRACK_MAP
from arena.tracks.context import clean_case

THRESHOLD = 0.75
HERE = Path(__file__).parent


@dataclass(frozen=True)
class Results:
    outcomes: list[Outcome]
    planned: int
    notices: list[str]

    def count(self, status: str) -> int:
        return sum(outcome.status == status for outcome in self.outcomes)

    @property
    def undecided(self) -> int:
        return self.planned - self.count("pass") - self.count("fail")

    def exit_code(self, threshold: float) -> int:
        """1 if the threshold is out of reach. A run with holes in it never passes."""
        if (self.planned - self.count("fail")) / self.planned < threshold:
            return 1
        return 3 if self.undecided else 0


def play(tasks: Path, repeats: int, store: str) -> Results:
    settings = {
        "agent": {
            "name": "reliable_agent",
            "type": "reliable_agent",
            "entry_point": "reliable_agent::build_agent",
        },
        "eval": {"task_suite": str(tasks), "similarity": "facts", "timeout_seconds": 300},
        "output": {"output_dir": store},
    }
    with open_session(load_config(settings, tracks=TRACK_MAP)) as session:
        talks = [
            task for task in session.run_context.tasks if any(turn.expects for turn in task.turns)
        ]
        cases = [clean_case(t) for t in session.run_context.tasks if t.checkable or t not in talks]
        cases += [clean_case(task, on_turns=True) for task in talks]
        trials = [Trial.of("consistency", case, n) for case in cases for n in range(repeats)]
        outcomes = session.play(trials)
        return Results(outcomes, len(trials), [*session.notices, *filter(None, [session.stopped])])


def summary(results: Results, threshold: float) -> list[str]:
    passed, usage = results.count("pass"), usage_of(results.outcomes)
    rate = f"{passed}/{results.planned} ({passed / results.planned:.0%})"
    undecided = f", {results.undecided} unknown" if results.undecided else ""
    lines = [f"success rate: {rate}{undecided}   threshold: {threshold:.0%}"]
    if usage.latency_p50_ms is not None:
        lines.append(
            f"latency: p50 {usage.latency_p50_ms:.0f} ms, p95 {usage.latency_p95_ms:.0f} ms"
        )
    cost = "unknown" if usage.cost_usd is None else f"${usage.cost_usd / usage.trials:.4f}"
    return [*lines, f"cost per run: {cost}"]


def render(results: Results, lines: list[str]) -> str:
    rows = [
        (
            outcome.task_id,
            outcome.status,
            f"{outcome.latency_ms:.0f} ms",
            "unknown" if outcome.tokens is None else outcome.tokens,
            exported(outcome.reason or " ".join(outcome.answers or ())),
        )
        for outcome in results.outcomes
    ]
    facts = "\n".join(f"- {markdown(line)}" for line in [*lines, *results.notices])
    trials = table(["Task", "Verdict", "Latency", "Tokens", "Answer, or why not"], rows)
    return f"# Eval report\n\n{facts}\n\n{trials}\n"


@click.command(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.option("--tasks", type=Path, default=HERE / "tasks.jsonl", help="Any suite of Arena's.")
@click.option("--report", type=Path, default=HERE / "report.md", help="Where to write the report.")
@click.option("--threshold", type=float, default=THRESHOLD, help="The least success rate, 0 to 1.")
@click.option("--repeats", type=click.IntRange(1), default=1, help="Trials of each task.")
def main(tasks: Path, report: Path, threshold: float, repeats: int) -> None:
    """Run the agent that AGENT_BACKEND and .env describe. AGENT_BACKEND=fake needs no key.

    Exits 1 under the threshold, 2 on a bad setting, and 3 if any trial has no verdict.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        if not 0 <= threshold <= 1:
            raise ConfigError(f"--threshold is {threshold:g}. Give a share from 0 to 1.")
        with tempfile.TemporaryDirectory() as store:
            results = play(tasks, repeats, store)
        lines = summary(results, threshold)
        write_file(report, render(results, lines))
    except ArenaError as error:
        click.echo(printable(f"Error: {error}"), err=True)
        sys.exit(2)
    for outcome in results.outcomes:
        verdict = f"{outcome.status:<8}{outcome.task_id}  {exported(outcome.reason)}"
        click.echo(printable(verdict.rstrip()))
    shown = report.relative_to(Path.cwd()) if report.is_relative_to(Path.cwd()) else report
    click.echo(printable("\n".join([*results.notices, "", *lines, f"report → {shown}"])))
    sys.exit(results.exit_code(threshold))


if __name__ == "__main__":
    main(prog_name="python -m evals.run_evals")
