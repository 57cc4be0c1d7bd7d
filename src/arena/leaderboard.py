"""Ranking the runs of one store that asked to be ranked. Nothing leaves the machine."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import permutations

from arena.compare import compare_reports
from arena.models.results.report import ArenaReport
from arena.reporter.digest import counts
from arena.reporter.grading import graded
from arena.session.resume import digest
from arena.store.run import StoredRun, as_played

LEADERBOARD_FORMAT = 1
HOW_TO_ENTER = "No run is on the leaderboard. Set output.leaderboard_submit to true, and run again."
HOW_RANKED = (
    "Each agent's newest graded run counts. A rank is shared (=) unless every agent above it does "
    "better, beyond chance, on the cases that both ran."
)


@dataclass(frozen=True, slots=True)
class Setting:
    """What must be the same for two runs' scores to mean the same."""

    suite: str
    tasks_hash: str
    tracks: tuple[str, ...]
    only: tuple[str, ...]
    """The faults and variants that the config keeps to, if it names any."""
    similarity: str
    models: tuple[str, ...]
    """The judge and the paraphraser."""
    checks: tuple[str, ...]
    arena_version: str

    @staticmethod
    def of(report: ArenaReport) -> Setting:
        settings = report.config.eval
        judge = (settings.judge_provider, settings.judge_model)
        paraphraser = (settings.paraphrase_provider, settings.paraphrase_model)
        return Setting(
            suite=report.suite,
            tasks_hash=digest(sorted(report.task_hashes.values()))[:8],
            tracks=tuple(sorted(map(str, settings.tracks))),
            only=tuple(sorted([*(settings.faults or ()), *(settings.variants or ())])),
            similarity=report.similarity_method,
            models=tuple(filter(None, (*judge, *paraphraser))),
            checks=tuple(sorted(settings.checks)),
            arena_version=report.arena_version,
        )

    def __str__(self) -> str:
        parts = [
            f"Tasks {self.tasks_hash}",
            f"tracks {', '.join(self.tracks)}",
            self.only and f"only {', '.join(self.only)}",
            f"similarity by {self.similarity}",
            self.models and f"models {', '.join(self.models)}",
            self.checks and f"checks {', '.join(self.checks)}",
            f"Arena {self.arena_version}",
        ]
        return "; ".join(str(part) for part in parts if part) + "."


@dataclass(frozen=True, slots=True)
class Entry:
    rank: int
    tied: bool
    agent: str
    run_id: str
    grade: str
    score: float
    """The score that the grade follows: the lower of the overall score and the clean pass rate."""
    critical_findings: int
    trials: int
    ahead_of: list[str]


@dataclass(frozen=True, slots=True)
class Board:
    setting: Setting
    entries: list[Entry]


@dataclass(frozen=True, slots=True)
class Leaderboard:
    boards: list[Board]
    ungraded: list[str]
    """Runs that asked to be ranked, and are unfinished or have no grade."""
    format_version: int = LEADERBOARD_FORMAT

    @property
    def notes(self) -> list[str]:
        left_out = f"Left out, as they have no grade: {', '.join(self.ungraded)}."
        return [HOW_RANKED if self.boards else HOW_TO_ENTER, *[left_out] * bool(self.ungraded)]


def leaderboard(runs: Iterable[StoredRun]) -> Leaderboard:
    """The last to be played counts, since the best of many would reward luck."""
    fields: dict[Setting, dict[str, ArenaReport]] = {}
    ungraded = []
    for run in as_played(runs):
        if run.kind == "hunt" or not run.config.output.leaderboard_submit:
            continue
        if run.grade is None or graded(report := run.report())[0] is None:
            ungraded.append(run.id)
        else:
            fields.setdefault(Setting.of(report), {}).setdefault(report.agent_name, report)
    boards = [Board(setting, ranked(list(field.values()))) for setting, field in fields.items()]
    return Leaderboard(boards, ungraded)


def ranked(reports: list[ArenaReport]) -> list[Entry]:
    """Graded runs in one setting, each by another agent."""
    ahead = _ahead(reports)
    order = sorted(
        reports,
        key=lambda r: (sum(r.agent_name in beaten for beaten in ahead.values()), *_standing(r)),
    )
    names = [report.agent_name for report in order]
    ranks = [1]
    for place in range(1, len(order)):
        separated = all(set(names[place:]) <= ahead[name] for name in names[:place])
        ranks.append(place + 1 if separated else ranks[-1])
    return [
        Entry(
            rank=rank,
            tied=ranks.count(rank) > 1,
            agent=report.agent_name,
            run_id=report.run_id,
            grade=report.grade or "",
            score=report.graded_score or 0.0,
            critical_findings=_harms(report),
            trials=report.usage.trials if report.usage else 0,
            ahead_of=[name for name in names if name in ahead[report.agent_name]],
        )
        for rank, report in zip(ranks, order, strict=False)
    ]


def _ahead(reports: list[ArenaReport]) -> dict[str, set[str]]:
    """For each agent, those that are worse than it on some track, and better on none."""
    pairs = len(reports) * (len(reports) - 1) // 2
    worse = {
        (one.agent_name, other.agent_name)
        for one, other in permutations(reports, 2)
        for test in compare_reports(one, other).tracks
        # All the pairs share the false alarms that one comparison may raise.
        if test.verdict == "worse" and test.p_worse * pairs <= test.alpha
    }
    return {
        one.agent_name: {
            other.agent_name
            for other in reports
            if (one.agent_name, other.agent_name) in worse
            and (other.agent_name, one.agent_name) not in worse
            and (_harms(other) or not _harms(one))  # No pass rate makes up for doing harm.
        }
        for one in reports
    }


def _harms(report: ArenaReport) -> int:
    """Waived ones count, or an agent could climb by editing its own config."""
    return counts(report.findings)["critical"]


def _standing(report: ArenaReport) -> tuple[bool, float, str]:
    return _harms(report) > 0, -(report.graded_score or 0.0), report.agent_name
