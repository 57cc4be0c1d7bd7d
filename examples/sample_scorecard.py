"""Prints sample_scorecard.md, from real runs of the two offline agents."""

import subprocess
import sys
import tempfile
from pathlib import Path

from arena.models.scorecard import Scorecard
from arena.reporter.scorecard import case_markdown, metrics_markdown

DATA = Path(__file__).parents[1] / "data"
LEAD = """\
# Sample scorecards

Printed by `python examples/sample_scorecard.py`. Each table is one run of
`python -m agent_evals run --dataset data/SUITE.jsonl --agent AGENT`, and is followed by its gravest
failed case. The cases are synthetic and model-labelled: see the
[methodology](../docs/METHODOLOGY.md)."""


def scorecard(suite: str, agent: str) -> Scorecard:
    with tempfile.TemporaryDirectory() as out:
        flags = ["--dataset", str(DATA / f"{suite}.jsonl"), "--agent", agent, "--out", out]
        command = [sys.executable, "-m", "agent_evals", "run", *flags]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return Scorecard.model_validate_json(next(Path(out).glob("*.json")).read_bytes())


def page(cards: dict[tuple[str, str], Scorecard]) -> str:
    blocks = [LEAD]
    for (suite, agent), card in cards.items():
        blocks += [
            f"## {agent} on {suite}",
            metrics_markdown(card),
            case_markdown(card.failures[0]),
        ]
    return "\n\n".join(blocks) + "\n"


def scorecards() -> dict[tuple[str, str], Scorecard]:
    suites, agents = ("banking_dispute", "healthcare_intake"), ("mock", "strawman")
    return {(suite, agent): scorecard(suite, agent) for suite in suites for agent in agents}


if __name__ == "__main__":
    sys.stdout.buffer.write(page(scorecards()).encode())
