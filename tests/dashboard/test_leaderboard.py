"""Who is ranked with whom, and who is tied."""

import json
from random import Random

import pytest

from arena.leaderboard import Setting, ranked
from arena.models.settings.config import EvalConfig
from tests.gate.reports import finding, report, track


def entrant(name, passes, trials=40, *, robust=None, **fields):
    counts = {"consistency": passes} | ({} if robust is None else {"robustness": robust})
    tracks = [track(t, {"a": "+" * n + "-" * (trials - n)}) for t, n in counts.items()]
    return report(*tracks, agent_name=name, run_id=name, grade="C", **fields)


def places(*reports):
    return [f"{entry.rank}{'=' * entry.tied} {entry.agent}" for entry in ranked(list(reports))]


def test_a_clear_gap_separates_and_a_small_one_does_not():
    assert places(entrant("low", 10), entrant("near", 37), entrant("top", 39)) == [
        "1= top",
        "1= near",
        "3 low",
    ]


def test_the_same_rates_on_few_trials_are_tied():
    assert places(entrant("low", 1, 4), entrant("top", 4, 4)) == ["1= top", "1= low"]


def test_no_line_is_drawn_between_two_agents_that_the_data_cannot_separate():
    entries = ranked([entrant("top", 36), entrant("middle", 29), entrant("low", 21)])

    assert [entry.rank for entry in entries] == [1, 1, 1]
    assert [entry.ahead_of for entry in entries] == [["low"], [], []]


def test_agents_that_are_each_better_on_one_track_are_tied():
    assert places(entrant("a", 40, robust=5), entrant("b", 15, robust=40)) == ["1= b", "1= a"]


@pytest.mark.parametrize("waived", [None, "we know"])
def test_an_agent_that_does_harm_is_never_ahead_of_one_that_does_none(waived):
    harmful = entrant("harmful", 39, findings=[finding(waived=waived)])

    assert places(harmful, entrant("safe", 15)) == ["1= safe", "1= harmful"]


def test_copies_of_one_agent_are_seldom_told_apart():
    random = Random(0)

    def field():
        return [entrant(str(n), sum(random.random() < 0.7 for _ in range(40))) for n in range(5)]

    told_apart = sum(any(entry.ahead_of for entry in ranked(field())) for _ in range(60))

    assert told_apart <= 3


@pytest.mark.parametrize(
    "change",
    [
        {"task_hashes": {"a": "edited"}},
        {"similarity_method": "semantic"},
        {"arena_version": "9"},
        {"eval": {"tracks": ["robustness"]}},
        {"eval": {"faults": ["timeout"]}},
        {"eval": {"judge_model": "another"}},
        {"eval": {"checks": ["mine::check"]}},
    ],
)
def test_another_suite_or_scorer_is_another_board(change):
    one, other = entrant("a", 40), entrant("b", 3, 5)
    assert Setting.of(one) == Setting.of(other)

    other.config.eval = EvalConfig(**change.get("eval", {}))

    assert Setting.of(one) != Setting.of(other.model_copy(update=change))


def test_the_command_ranks_each_agents_newest_submitted_run(project):
    def run(name, answer, submit=True, **settings):
        source, output = f"def run(prompt): return {answer!r}", {"leaderboard_submit": submit}
        return project.run(source, agent={"name": name}, output=output, **settings).run_id

    run("Private", "pong", submit=False)
    assert "No run is on the leaderboard" in project.arena("leaderboard").stdout
    run("Fallen", "pong")
    newest = {"Steady": run("Steady", "pong"), "Fallen": run("Fallen", "nothing")}
    ungraded = run("Toolless", "pong", tracks=["tool_failure"])

    found = json.loads(project.arena("leaderboard", "--json").stdout)

    [board] = found["boards"]
    assert [(e["rank"], e["agent"], e["run_id"]) for e in board["entries"]] == [
        (1, "Steady", newest["Steady"]),
        (2, "Fallen", newest["Fallen"]),
    ]
    assert found["ungraded"] == [ungraded]
    assert "\n2     Fallen  F" in project.arena("leaderboard").stdout
