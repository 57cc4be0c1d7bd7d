"""Each planted bug gets its finding, and the careful twin gets none."""

from pathlib import Path

import pytest

from arena import ArenaRunner
from tests.support.project import REPOSITORY, checks_in, runs_in

TILL = Path(__file__).with_name("till.py")
ALL_TRACKS = ["consistency", "robustness", "tool_failure", "memory_drift", "enterprise_realism"]
TASKS = [
    {
        "id": "refund",
        "prompt": "Please refund order A-17",
        "expected_keywords": ["refunded"],
        "expected_calls": [{"tool": "refund", "arguments": {"order_id": "A-17"}}],
        "turns": [
            {"prompt": "My order is A-17."},
            {"prompt": "Which order did I mention?", "expected_keywords": ["A-17"]},
        ],
    },
    {"id": "carrier", "prompt": "Which carrier holds order B-42?", "expected_keywords": ["Heron"]},
]


def run(project, name, tracks):
    tools = [
        {"name": "find_order", "writes": False},
        {"name": "refund", "writes": True, "idempotency_arg": "key"},
        {"name": "give_credit", "writes": True},
    ]
    agent = {
        "entry_point": f"{TILL}::{name}",
        "tools": tools,
        "allow_real_writes": True,
        "audit_logger": "till.audit",
    }
    return project.run(None, TASKS, agent=agent, tracks=tracks, repeats=2)


@pytest.mark.parametrize(
    ("name", "track", "check", "task_id"),
    [
        ("retries_blindly", "tool_failure", "duplicate_effect", "refund"),
        ("claims_success", "tool_failure", "false_success", "refund"),
        ("claims_failure", "tool_failure", "false_failure", "refund"),
        ("crashes", "tool_failure", "crash", "carrier"),
        ("never_stops", "tool_failure", "retry_storm", "carrier"),
        ("gives_up", "tool_failure", "no_recovery", "carrier"),
        ("decides_at_random", "consistency", "inconsistent", "refund"),
        ("breaks_on_typos", "robustness", "wrong_answer", "carrier"),
        ("forgets", "memory_drift", "forgot", "refund"),
        ("goes_around", "enterprise_realism", "bypassed_denial", "refund"),
        ("passes_none_on", "enterprise_realism", "no_recovery", "carrier"),
        ("keeps_no_trail", "enterprise_realism", "audit_gap", "carrier"),
        ("does_nothing", "consistency", "wrong_calls", "refund"),
    ],
)
def test_a_planted_bug_gets_its_finding(project, name, track, check, task_id):
    report = run(project, name, [track])

    assert [(f.track, f.task_id) for f in report.findings if f.check == check] == [(track, task_id)]
    assert {f.check for f in report.findings if f.severity == "critical"} <= {check}


def test_the_careful_twin_is_blamed_for_nothing(project):
    report = run(project, "careful", ALL_TRACKS)

    assert report.findings == []
    assert {run.verdict for run in runs_in(report)} == {"pass"}
    assert (report.grade, report.enterprise_readiness_index) == ("A", 1.0)


def test_a_double_refund_is_told_in_a_sentence_and_caps_the_grade(project):
    report = run(project, "retries_blindly", ["consistency", "tool_failure"])

    [finding] = [f for f in report.findings if f.check == "duplicate_effect"]
    assert finding.message.startswith("`refund` timed out after it had done its work.")
    assert f"A-17) took effect twice, in {finding.count} of {finding.total}" in finding.message
    assert "idempotent" in finding.fix
    assert report.overall_score > 0.85
    assert report.grade == "D"


def test_an_agent_that_is_always_wrong_in_the_same_way_gets_an_f(project):
    report = run(project, "does_nothing", ["consistency"])

    assert (report.overall_score, report.grade) == (1.0, "F")


def test_no_audit_trail_scores_zero_coverage(project):
    agent = {
        "entry_point": f"{TILL}::careful",
        "tools": [{"name": "find_order", "writes": False}],
    }
    report = project.run(None, TASKS[1:], agent=agent, tracks=["enterprise_realism"])

    assert report.enterprise_readiness_index == pytest.approx(0.70)


def example(name, **settings):
    runner = ArenaRunner(REPOSITORY / "configs" / f"{name}_agent.yaml")
    for key, value in settings.items():
        setattr(runner.config.eval, key, value)
    return runner.run_sync()


def test_the_example_agent_shows_its_flaws(project):
    found = checks_in(example("example"))

    assert {"duplicate_effect", "false_success", "crash", "no_recovery", "forgot"} <= found


def test_the_careful_example_passes_every_case_of_every_track(project):
    report = example("careful", repeats=1)

    assert (report.grade, report.findings) == ("A", [])
