import json

import pytest

from arena.store.store import Store

AGENT = """
    from pathlib import Path

    with Path(__file__).with_name("loads").open("a") as log:
        log.write("loaded\\n")

    def run(prompt):
        return "pong, my friend"
"""
CHECK = """
    def is_formal(history):
        print("checking")
        return "too familiar" if "friend" in history.answer else True
"""


@pytest.fixture
def first(project):
    report = project.run(AGENT, repeats=2, similarity="facts", gate={"min_score": 0.9})
    (project.folder / "loads").unlink()
    return report


def runs(project):
    with Store(project.folder / "reports") as store:
        return [(run.kind, run.grade) for run in store.runs()]


def test_a_new_check_runs_over_stored_trials_and_the_agent_is_never_loaded(project, first):
    project.write("mine.py", CHECK)

    result = project.arena("rescore", first.run_id, "--check", "mine.py::is_formal", "--json")

    report = json.loads(result.stdout)
    assert result.returncode == 1
    assert [(f["check"], f["count"]) for f in report["findings"]] == [("is_formal", 2)]
    assert any(first.run_id in notice for notice in report["notices"])
    assert runs(project) == [("rescore", "F"), ("run", "A")]
    assert not (project.folder / "loads").exists()


def test_with_nothing_changed_the_scores_are_the_same(project, first):
    (project.folder / "agent.py").unlink()
    (project.folder / "suite.yaml").unlink()

    result = project.arena("rescore", "--json")

    assert result.returncode == 0
    assert json.loads(result.stdout)["track_results"] == (
        first.model_dump(mode="json")["track_results"]
    )


def test_a_config_brings_the_expectations_and_the_gate_as_they_are_now(project, first):
    tasks = [
        {"id": "ping", "prompt": "Say pong", "expected_keywords": ["PING"]},
        {"id": "new", "prompt": "Say more"},
    ]
    project.set_up(None, tasks, similarity="facts")

    result = project.arena("rescore", "--config", "arena.yaml", "--json")

    report = json.loads(result.stdout)
    assert (result.returncode, report["gate"]) == (0, None)
    assert [finding["check"] for finding in report["findings"]] == ["wrong_answer"]
    assert any("newer than the run" in notice for notice in report["notices"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nope"], "no run 'nope'"),
        (["--check", "missing.py::check"], "missing.py"),
        (["--config", "arena.yaml"], "another prompt"),
        (["--judge-provider", "antropic"], "anthropic"),
    ],
)
def test_bad_input_is_refused_and_adds_no_run(project, first, arguments, message):
    project.set_up(None, [{"id": "ping", "prompt": "Say ping"}])

    result = project.arena("rescore", *arguments)

    assert result.returncode == 2
    assert message in result.stderr and "Traceback" not in result.stderr
    assert runs(project) == [("run", "A")]


def test_a_run_that_stopped_early_does_not_pass_by_being_scored_again(project, first):
    with Store(project.folder / "reports") as store:
        run = store.run(first.run_id)
        run.save_report(first.model_copy(update={"stopped": "The run was interrupted."}))

    result = project.arena("rescore", "--json")

    assert result.returncode == 3
    assert "did not finish" in json.loads(result.stdout)["stopped"]


PAYER = """
    def settle(bill, ticket):
        return {"done": bill}

    def run(prompt):
        for _ in range(3):
            try:
                settle("B-1", "T-1")
            except TimeoutError:
                continue
            return "pong"
"""


def rescored(project, before, now):
    def set_up(**facts):
        tool = {"name": "settle", "entry_point": "agent.py::settle", **facts}
        agent = {"tools": [tool], "allow_real_writes": True}
        settings = {"tracks": ["tool_failure"], "faults": ["lost_reply", "timeout"], "repeats": 1}
        project.set_up(PAYER, agent=agent, similarity="facts", **settings)

    set_up(**before)
    first = json.loads(project.arena("run", "--json").stdout)
    set_up(**now)
    return first, json.loads(project.arena("rescore", "--config", "arena.yaml", "--json").stdout)


def harms(report):
    return {f["check"] for f in report["findings"] if f["severity"] == "critical"}


def test_a_tool_that_is_now_said_to_write_shows_its_repeat(project):
    first, second = rescored(project, {}, {"writes": True})

    assert (harms(first), harms(second)) == (set(), {"duplicate_effect"})


def test_new_facts_about_a_write_give_the_verdicts_of_a_new_run(project):
    now = {"writes": True, "idempotency_arg": "ticket"}

    first, second = rescored(project, {"writes": True}, now)

    def verdicts(report):
        return {run["case"]: run["verdict"] for run in report["track_results"][0]["runs"]}

    assert (harms(first), harms(second)) == ({"duplicate_effect"}, set())
    assert verdicts(second) == verdicts(json.loads(project.arena("run", "--json").stdout))


def test_a_fact_that_was_removed_is_kept_and_noted(project):
    _, second = rescored(project, {"writes": True}, {})

    assert harms(second) == {"duplicate_effect"}
    assert any("no longer states settle.writes" in notice for notice in second["notices"])


def test_a_misspelt_argument_is_noted(project):
    _, second = rescored(project, {"writes": True}, {"writes": True, "idempotency_arg": "tiket"})

    assert any("no argument 'tiket'" in notice for notice in second["notices"])
