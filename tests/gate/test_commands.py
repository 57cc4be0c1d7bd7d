import json
from xml.etree import ElementTree

import pytest

from arena import ArenaRunner, save_report
from arena.errors import ConfigError
from tests.support.model_server import ModelServer, Say
from tests.support.project import runs_in

TASKS = [{"id": f"t{n}", "prompt": f"Say pong {n}", "expected_keywords": "pong"} for n in range(10)]
GOOD = "def run(prompt): return 'pong'"
BROKEN = "def run(prompt): return 'pong' if prompt[-1] in '01234' else 'no idea'"


@pytest.fixture
def baseline(project):
    report = project.run(GOOD, TASKS, repeats=5)
    save_report(report)["json"].rename("baseline.json")
    return report


def test_compare_takes_files_and_run_ids_and_prints_each_form(project, baseline):
    project.run(BROKEN, TASKS, repeats=5)

    as_json = project.arena("compare", baseline.run_id, "latest", "--json")
    as_markdown = project.arena("compare", "baseline.json", "latest", "--markdown")
    reverse = project.arena("compare", "latest", "baseline.json")

    assert (as_json.returncode, json.loads(as_json.stdout)["verdict"]) == (1, "worse")
    assert as_markdown.stdout.startswith("## Worse than the baseline")
    assert "| t9 | consistency | 5 of 5 | 0 of 5 |" in as_markdown.stdout
    assert reverse.returncode == 0
    assert "Fixed findings:" in reverse.stdout


def test_an_unknown_run_is_named_with_or_without_a_store(project):
    without = project.arena("compare", "nope", "latest")
    project.run(GOOD)
    with_store = project.arena("compare", "latest", "nope")

    for result in without, with_store:
        assert (result.returncode, result.stdout) == (2, "")
        assert "nope" in result.stderr


def test_a_clearly_worse_run_stops_early_and_exits_1(project, baseline):
    project.set_up(BROKEN, TASKS, repeats=30, concurrency=2)

    result = project.arena("run", "--baseline", "baseline.json", "--json", "--junit", "out/j.xml")

    report = json.loads(result.stdout)
    assert (result.returncode, report["comparison"]["verdict"]) == (1, "worse")
    assert "beyond chance" in report["stopped"]
    assert report["usage"]["trials"] < 150
    case = ElementTree.parse("out/j.xml").find(".//*[@name='is no worse than the baseline']")
    assert case.find("failure") is not None

    finished = project.arena("run", "--baseline", "baseline.json", "--resume", "--no-early-stop")
    assert finished.returncode == 1
    assert "300 trials" in " ".join(finished.stdout.split())


def test_an_unchanged_agent_plays_every_trial_and_is_cleared(project, baseline):
    report = ArenaRunner("arena.yaml", baseline=baseline).run_sync()

    assert (report.comparison.verdict, report.exit_code) == ("no_worse", 0)
    assert len(runs_in(report)) == 50


def test_a_baseline_of_another_suite_is_refused_before_the_agent_is_loaded(project, baseline):
    config = project.set_up("open('loaded', 'w')")

    with pytest.raises(ConfigError, match="no task in common"):
        ArenaRunner(config, baseline="baseline.json").run_sync()
    assert not (project.folder / "loaded").exists()


def test_a_spent_budget_gives_a_partial_report_that_can_be_resumed(project):
    counting = "def run(prompt):\n    with open('calls', 'a') as f: f.write('.')\n    return 'pong'"
    project.set_up(counting, TASKS, repeats=2, budget={"trials": 7}, gate={"min_score": 0.5})

    result = project.arena("run", "--json")

    partial = json.loads(result.stdout)
    assert (result.returncode, partial["usage"]["trials"]) == (3, 7)
    assert (partial["grade"], partial["gate"]["status"]) == (None, "inconclusive")
    config = project.set_up(None, TASKS, repeats=2, budget={"trials": 20}, gate={"min_score": 0.5})
    whole = ArenaRunner(config, resume=True).run_sync()
    assert (whole.run_id, whole.exit_code, whole.usage.trials) == (partial["run_id"], 0, 20)
    assert (project.folder / "calls").read_text() == "." * 20


def test_a_dollar_budget_asks_for_a_price_and_then_keeps_to_it(project, monkeypatch):
    pytest.importorskip("openai")
    agent = {"type": "reliable_agent", "entry_point": None, "provider": "openai", "model": "own-1"}
    options = {"agent": agent, "repeats": 3, "budget": {"dollars": 0.305}}
    with ModelServer(lambda seen: Say("pong", usage=(20, 10))) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)

        unpriced = project.run(None, TASKS, **options)
        config = project.set_up(
            None, TASKS, prices={"own-1": {"input": 1000, "output": 1000}}, **options
        )
        priced = ArenaRunner(config, resume=True).run_sync()

    assert ("eval.prices" in unpriced.stopped, unpriced.usage.trials) == (True, 1)
    assert ("$0.305" in priced.stopped, priced.usage.trials, priced.exit_code) == (True, 10, 3)


def test_a_check_that_raises_keeps_the_gate_from_passing_unless_it_is_waived(project):
    project.write("own.py", "def shaky(history): return 1 / (history.trial.repeat == 0) > 0")
    options = {"repeats": 4, "checks": ["own.py::shaky"]}

    report = project.run(GOOD, gate={"min_score": 0.2}, **options)

    assert str(report.clean_pass_rate) == "1 of 1, 3 unknown"
    assert report.gate.reasons == [
        "The check shaky gave no verdict on 3 trials.",
        "3 of 4 trials are unknown, which is over a quarter.",
    ]
    waived = {"min_score": 0.2, "waive": [{"check": "shaky", "reason": "being rewritten"}]}
    assert project.run(GOOD, gate=waived, **options).exit_code == 0


def test_a_floor_on_a_track_that_is_not_run_is_refused(project):
    with pytest.raises(ConfigError, match="Did you mean 'consistency'"):
        project.run(GOOD, gate={"min_track_score": {"consistancy": 0.5}})


def test_a_grade_from_few_tasks_is_called_uncertain_and_one_from_many_is_not(project):
    many = [{**TASKS[0], "id": f"t{n}"} for n in range(80)]

    few = project.run(GOOD, TASKS[:3], repeats=10)

    assert few.grade == "A"
    assert "could be F to A. Add tasks, not repeats" in few.grade_note
    assert project.run(GOOD, many, repeats=2).grade_note == ""


def test_stability_shows_a_route_that_varies_while_the_outcome_does_not(project):
    wanders = """
        import itertools
        turns = itertools.count()
        def run(prompt, tools):
            for _ in range(1 + next(turns) % 2):
                tools["look"]()
            return "pong"
    """
    agent = {"tools": [{"name": "look", "returns": "ok", "writes": False}]}

    stability = project.run(wanders, agent=agent, repeats=4, concurrency=1).stability

    assert (stability.outcome, stability.tool_sequence) == (1.0, pytest.approx(1 / 3))
    assert stability.cost_variation is None


def test_a_resumed_run_is_not_cleared_against_itself(project):
    project.run(GOOD, TASKS, repeats=5, budget={"trials": 40})
    project.set_up(None, TASKS, repeats=5)

    result = project.arena("run", "--resume", "--baseline", "latest")

    assert result.returncode == 3
    assert "nothing was compared" in " ".join(result.stdout.split())


def test_compare_says_that_a_hunt_has_no_scores(project):
    project.set_up(GOOD)
    run_id = json.loads(project.arena("hunt", "--json").stdout)["run_id"]

    for name in run_id, f"reports/hunt-{run_id}.json":
        result = project.arena("compare", name, name)
        assert result.returncode == 2
        assert "is a hunt, which has no scores" in result.stderr


def test_a_tilde_that_names_no_user_is_part_of_a_folders_name(project, baseline):
    assert save_report(baseline, "~no-such-user")["json"].is_file()
    assert project.arena("runs", "--store", "~no-such-user").returncode == 2
