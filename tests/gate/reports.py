"""Small reports for the tests of the gate and of comparison."""

from arena.models.results.report import AgentRun, ArenaReport, Finding, Rate, TrackResult
from arena.models.settings.config import ArenaConfig
from arena.stats import rate_interval

VERDICTS = {"+": "pass", "-": "fail", "?": "unknown"}


def rate(marks):
    return Rate(marks.count("+"), len(marks) - marks.count("?"), marks.count("?"))


def track(name, tasks, **run_fields):
    """`tasks` maps a task, or a (task, case) pair, to its trials: + pass, - fail, ? unknown."""
    runs, marks_of = [], {}
    for key, marks in tasks.items():
        task, case = key if isinstance(key, tuple) else (key, "clean")
        marks_of[task] = marks_of.get(task, "") + marks
        for n, mark in enumerate(marks):
            reason = {"+": "", "-": "it was wrong", "?": "the check raised"}[mark]
            trial = f"{name}-{task}-{case}-{n}"
            runs.append(AgentRun(trial, task, "", VERDICTS[mark], case, n, reason, **run_fields))
            if mark == "?":
                runs[-1].unknown_checks = ("own_check" if case == "clean" else "no_recovery",)
    scores = {task: (rate(marks).passed, rate(marks).total) for task, marks in marks_of.items()}
    whole = rate("".join(marks_of.values()))
    return TrackResult(
        track=name,
        score=whole.value,
        label=name,
        runs=runs,
        task_scores=scores,
        interval=rate_interval(scores.values()),
        unknown=whole.unknown,
    )


def finding(check="duplicate_effect", task_id="a", severity="critical", **fields):
    defaults = {"track": "tool_failure", "message": "It paid twice.", "count": 1, "total": 4}
    return Finding(
        check=check, severity=severity, task_id=task_id, **{**defaults, "trial_ids": [], **fields}
    )


def report(*tracks, **fields):
    sign = {verdict: mark for mark, verdict in VERDICTS.items()}
    clean = {}
    runs = [run for result in tracks for run in result.runs]
    for run in runs:
        if run.case == "clean":
            clean[run.task_id] = clean.get(run.task_id, "") + sign[run.verdict]
    agent = {"name": "Shop", "type": "custom", "entry_point": "shop::run"}
    defaults = {
        "run_id": "run",
        "agent_name": "Shop",
        "timestamp": "2026-01-01T00:00:00Z",
        "arena_version": "0",
        "config": ArenaConfig(agent=agent, eval={"tracks": [t.track for t in tracks]}),
        "track_results": list(tracks),
        "tasks": {task: rate(marks) for task, marks in clean.items()},
        "clean_pass_rate": rate("".join(clean.values())),
        "task_hashes": {run.task_id: run.task_id for run in runs},
    }
    return ArenaReport(**{**defaults, **fields})
