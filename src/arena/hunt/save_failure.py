"""Writing a failure down: its bundle, and beside it a test that fails until it is fixed."""

from __future__ import annotations

import os
import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

from arena.checks.registry import load_checks
from arena.errors import StoreError
from arena.hunt.bundle import bundle_text
from arena.hunt.story import story
from arena.models.trials.history import History
from arena.privacy.masking import WHAT_IS_MASKED
from arena.reporter.save import write_file
from arena.reporter.text import printable
from arena.session.session import Session
from arena.store.run import StoredRun

_TEST = """\
{comment}
# Keep this file beside its bundle, anywhere in your project.

from pathlib import Path

from arena.hunt import replay

HERE = Path(__file__).resolve()
BUNDLE = HERE.with_name({bundle!r})
CONFIG = {config!r}


def test_{name}():
    config = next((up / CONFIG for up in HERE.parents if (up / CONFIG).exists()), CONFIG)

    result = replay(BUNDLE, config, live=True)

    assert result.verdict == "fixed", result.message
"""


@dataclass(frozen=True, slots=True)
class Kept:
    message: str
    bundle: Path
    test: Path


def keep(
    session: Session, history: History, check: str, reason: str, rate: tuple[int, int]
) -> Kept:
    """`rate` is how many trials of the case failed the check, and how many there were."""
    run, account = session.run, session.account(history)
    session.checker.verdicts(account)  # So that the reader has been asked all that a replay needs.
    folder = Path(run.database.path).absolute().parent / "bundles"
    masker, (count, total) = run.masker.for_task(history.task), rate
    message = masker.text(story(history, reason, count, total))
    name = _identifier(f"{check}_on_{masker.task_id(history.task.id)}")
    stem = f"{name}_{history.trial.id[:6]}_{run.id.rpartition('-')[2]}"
    finding = {"agent": masker.text(run.agent), "check": check, "message": message}
    text = bundle_text(account, masker, **finding, count=count, total=total)
    bundle = write_file(folder / f"{stem}.json", text)
    # Python reads "coding:" in the first two lines as the name of the file's encoding.
    lines = ["Written by Arena. It fails while the agent does this:", ""]
    lines += textwrap.wrap(" ".join(printable(message).split()), 96)
    lines += ["", *textwrap.wrap(f"Here and in the bundle. {WHAT_IS_MASKED}", 96)]
    source = _TEST.format(
        comment="\n".join(f"# {line}".rstrip() for line in [*lines, ""]),
        bundle=bundle.name,
        config=_config_name(run.source, folder),
        name=f"no_{name}".replace("no_no_recovery", "recovery"),
    )
    return Kept(message, bundle, write_file(folder / f"test_{stem}.py", source))


def keep_trial(run: StoredRun, trial_id: str) -> Kept:
    """Any failed trial of a stored run, as it is."""
    check, reason = failed_check(run, trial_id)
    history = run.history(trial_id)
    peers = [trial.id for trial in run.trials() if trial.case == history.case]
    verdicts = (run.verdict(peer)[2].get(check) for peer in peers)
    count = sum(verdict is not None and verdict.status == "fail" for verdict in verdicts)
    session = Session(run, run.config, load_checks([], run.config.folder))
    session.play([t for t in run.trials() if t.case.clean and t.case.task_id == history.task.id])
    return keep(session, history, check, reason, (count, len(peers)))


def failed_check(run: StoredRun, trial_id: str) -> tuple[str, str]:
    """The gravest check that a stored trial failed, and why."""
    status, reason, verdicts = run.verdict(trial_id)
    failed = [(name, v) for name, v in verdicts.items() if v.status == "fail"]
    if not failed:
        state = "passed" if status == "pass" else f"has no verdict ({run.masker.text(reason)})"
        raise StoreError(f"Trial {trial_id} {state}. Name a failed one: each finding lists some.")
    name, verdict = min(failed, key=lambda named: not named[1].decides)
    return name, verdict.reason


def _identifier(text: str) -> str:
    return "_".join(re.findall(r"[a-z0-9]+", text.lower()))[:80]


def _config_name(source: str | None, folder: Path) -> str:
    """The config's path from the nearest folder that holds both it and the test."""
    if source is None:
        return "arena.yaml"
    try:
        return Path(source).relative_to(os.path.commonpath([source, folder])).as_posix()
    except ValueError:  # They are on different drives.
        return source
