"""Hunt agents with planted bugs and their careful twins, beside random injection.

    python benchmarks/hunting.py [--draws 2000] [NAME ...]

Random injection draws one to three faults a trial from those that the hunt tried on that agent, so
it is told of the calls that appear only during recovery. Its figure is the expected number of
trials to a first failure of the planted check: the draws over the hits. Both figures count the
clean trials.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path
from random import Random

import yaml

from arena.config import load_config
from arena.hunt import hunt
from arena.models.trials.trial import Trial
from arena.session.opening import open_session
from arena.store.store import Store
from arena.tracks.context import clean_case
from arena.tracks.fault_cases import under

FOLDER = Path(__file__).absolute().parent / "planted_bugs"
sys.path.insert(0, str(FOLDER))

from agents import PLANTED  # noqa: E402


def config_for(name, form, folder):
    tasks = yaml.safe_load((FOLDER / "suite.yaml").read_text())["tasks"]
    suite = folder / "suite.yaml"
    suite.write_text(yaml.safe_dump({"tasks": [t for t in tasks if t["id"] == PLANTED[name].task]}))
    entry_point = f"{FOLDER / 'agents.py'}::{name}.{form}"
    agent = {"name": name, "type": "custom", "entry_point": entry_point, "allow_real_writes": True}
    settings = {"task_suite": str(suite), "similarity": "facts"}
    return load_config({"agent": agent, "eval": settings, "output": {"output_dir": str(folder)}})


def random_injection(config, report, check, draws):
    """The expected trials to a first failure. With no hit, the draws stand as a lower bound."""
    with Store(config.output.output_dir) as store:
        cases = [trial.case for trial in store.run(report.run_id).trials()]
    rng = Random(0)
    with open_session(config) as session:
        [task] = session.run_context.tasks
        roots = [clean_case(task), *([clean_case(task, on_turns=True)] if task.turns else [])]
        clean = session.play([Trial.of("random", case, 0) for case in roots])
        choices = [
            (
                session.run.history(outcome.trial.id),
                sorted(
                    {f for c in cases if c.on_turns == root.on_turns for f in c.faults}, key=str
                ),
            )
            for root, outcome in zip(roots, clean, strict=True)
        ]
        trials = []
        for draw in range(draws):
            history, pool = rng.choice(choices)
            faults = rng.sample(pool, rng.randint(1, 3))
            trials.append(Trial.of("random", under(history, *faults), draw))
        hits = sum(outcome.status_of(check) == "fail" for outcome in session.play(trials))
    return 2 * len(roots) + draws / max(hits, 1), hits


def measure(name, draws, folder):
    agent, config = PLANTED[name], config_for(name, "flawed", folder)
    report, twin = hunt(config), hunt(config_for(name, "careful", folder))
    finding = next((f for f in report.findings if f.check == agent.check), None)
    expected, hits = random_injection(config, report, agent.check, draws) if draws else (0, 0)
    row = {
        "faults": len(agent.calls),
        "found": finding is not None,
        "minimal": bool(finding) and [(f.tool, f.call) for f in finding.faults] == agent.calls,
        "hunt": finding.found_at_trial if finding else report.trials,
        "random": expected,
        "blamed": twin.exit_code != 0,
        "twin_trials": twin.trials,
    }
    schedule = " + ".join(map(str, finding.faults)) if finding else "MISSED"
    cells = [
        f"`{name}`",
        schedule + " (NOT MINIMAL)" * (row["found"] and not row["minimal"]),
        len(report.findings),
        row["hunt"],
        f"{'' if hits else 'over '}{expected:.0f}" if draws else "-",
        f"{twin.trials}{''.join(f' BLAMED: {f.message}' for f in twin.findings)}",
    ]
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    return row


def summarise(rows):
    for what in ("found", "minimal", "blamed"):
        print(f"{what}: {sum(row[what] for row in rows)} of {len(rows)}")
    print(f"trials to clear a twin, median: {statistics.median(r['twin_trials'] for r in rows)}")
    for faults in sorted({row["faults"] for row in rows}):
        group = [row for row in rows if row["faults"] == faults]
        ours, theirs = (sum(row[key] for row in group) for key in ("hunt", "random"))
        if theirs:
            median = statistics.median(row["hunt"] / row["random"] for row in group)
            print(
                f"{faults}-fault bugs ({len(group)}): hunt {ours}, random {theirs:.0f}, "
                f"ratio of the totals {ours / theirs:.2f}, median ratio {median:.2f}"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help="Only these agents.")
    parser.add_argument("--draws", type=int, default=2000, help="Random trials for each agent.")
    options = parser.parse_args()
    if unknown := set(options.names) - PLANTED.keys():
        parser.error(f"there is no agent {unknown.pop()!r}. Use one of: {', '.join(PLANTED)}")
    print("| Agent | Shrunk to | Findings | Hunt | Random | Twin's trials |")
    print("|---|---|---|---|---|---|")
    rows = []
    for name in options.names or PLANTED:
        with tempfile.TemporaryDirectory() as folder:
            rows.append(measure(name, options.draws, Path(folder)))
    summarise(rows)
    sys.exit(any(row["blamed"] or not row["minimal"] for row in rows))


if __name__ == "__main__":
    main()
