"""Each page of the dashboard, drawn without a browser."""

import json
import re
import shutil

import pytest
import yaml

from arena.config import load_config
from arena.suites.loader import load_suite
from tests.dashboard.pages import AppTest, markup, text, view
from tests.support.project import REPOSITORY

PONG = "def run(prompt): return 'pong'"


def test_an_empty_store_offers_the_demo_and_is_not_created(project):
    app = AppTest.from_file(
        str(REPOSITORY / "src/arena/dashboard/app.py"), default_timeout=120
    ).run()

    assert [button.label for button in app.button] == ["Run the demo", "Test your own agent"]
    assert all(view(name).info for name in ("compare", "trends", "hunts"))
    assert "leaderboard_submit" in text(view("ranking"))
    assert list(project.folder.iterdir()) == []


def test_the_demo_is_the_example_config():
    from arena.dashboard.views.welcome import DEMO

    example = yaml.safe_load((REPOSITORY / "configs/example_agent.yaml").read_text())

    assert {section: example[section] for section in ("agent", "eval")} == DEMO


def test_a_damaged_store_is_explained(project):
    project.write("reports/arena.db", "not a database, but long enough to be taken for one " * 9)

    app = AppTest.from_file(
        str(REPOSITORY / "src/arena/dashboard/app.py"), default_timeout=120
    ).run()

    assert not app.exception
    assert "Move it aside" in app.code[0].value


def test_the_form_follows_the_type_and_holds_back_a_config_that_is_not_complete(project):
    app = view("new_run")
    app.selectbox(key="type").select("command").run()
    app.button[0].click().run()
    assert "needs a command" in app.code[0].value
    assert list(project.folder.iterdir()) == []

    app.text_input(key="command-command").input("node agent.js")
    app.number_input(key="tools").set_value(1).run()
    app.text_input(key="tool-0-name").input("refund")
    app.text_input(key="tool-0-once").input("key")
    app.selectbox(key="tool-0-writes").select("No").run()

    assert yaml.safe_load(app.code[0].value)["agent"] == {
        "name": "Shop assistant",
        "type": "command",
        "command": "node agent.js",
        "tools": [{"name": "refund", "writes": False, "idempotency_arg": "key"}],
    }
    assert not app.error


@pytest.mark.parametrize(("field", "empty"), [("name", ""), ("tracks", [])])
def test_an_empty_field_is_named_and_no_file_is(project, field, empty):
    app = view("new_run")
    app.session_state[field] = empty

    message = app.run().code[0].value

    assert field.capitalize() in message and ".yaml" not in message


def test_the_form_takes_state_services_and_a_simulated_user(project):
    app = view("new_run")
    app.number_input(key="services").set_value(1).run()
    for key, typed in {
        "state": "shop.py::db",
        "reset": "shop.py::reset",
        "service-0-name": "shop",
        "service-0-url": "http://127.0.0.1:9000",
        "user-model": "small",
        "task-prompt": "Cancel my order.",
    }.items():
        app.text_input(key=key).input(typed)
    app.text_area(key="invariants").input("shop.py::balanced\n")
    app.text_area(key="task-replies").input("which order")
    assert "Simulated user: user.replies[0] has no 'say'" in app.run().code[0].value

    app.text_area(key="task-replies").input("which order => It is A-17.")
    app.button[1].click().run()

    config = load_config(yaml.safe_load(app.code[0].value))
    [task] = load_suite(config.eval.task_suite, project.folder).tasks
    assert (config.agent.state.source, config.agent.reset) == ("shop.py::db", "shop.py::reset")
    assert config.agent.invariants == ["shop.py::balanced"]
    assert (config.agent.services[0].name, config.eval.user_model) == ("shop", "small")
    assert task.user.reply_to("Which order?") == "It is A-17."


def test_runs_are_listed_compared_browsed_and_charted(project):
    good = project.run(PONG, runs_per_track=50)
    bad = project.run("def run(prompt): return 'no idea'", runs_per_track=50)
    assert "Worse than the baseline" in text(view("compare"))
    assert "Better than" in text(view("compare", baseline=bad.run_id, candidate=good.run_id))

    last = bad.track_results[0].runs[-1].trial_id
    trials = view("report", view="trials", trial=last)
    assert "These are 41 to 50" in text(trials)
    assert f"arena show {last}" in text(trials)
    assert "No findings" in text(view("report", run=good.run_id))
    assert view("report", run="gone").warning

    edited = [{"id": "ping", "prompt": "Say pong, please", "expected_keywords": ["pong"]}]
    project.run(PONG, edited, runs_per_track=2)
    overall = markup(view("trends")).split("</svg>")[0]
    assert re.findall(r"<title>([\d.]+),", overall) == ["1.00", "1.00", "1.00"]
    assert overall.count("<line x1") == 1  # The edited suite's run is not joined to the others.
    assert "no task in common" in view("compare").code[0].value
    assert text(view("runs")).count("complete") == 3


def test_the_scorecard_and_a_hunt_are_shown(project):
    project.arena("run", REPOSITORY / "configs/regulated.yaml")
    agent = {"entry_point": "agent_evals.agents.shop.flawed::run"}
    tasks = [{"id": "refund", "prompt": "Refund order A-17", "expected_keywords": ["refunded"]}]
    project.set_up(None, {"world": "shop", "tasks": tasks}, agent=agent, faults=["lost_reply"])
    hunt = json.loads(project.arena("hunt", "--json").stdout)

    assert "Severity-weighted score" in text(view("report", view="scorecard"))
    assert "Wrote again" in text(view("hunts"))
    written = project.folder / project.arena("report", hunt["run_id"]).stdout.strip()
    assert hunt["findings"][0]["bundle"] in written.read_text("utf-8")


def test_a_visitor_from_another_machine_gets_no_page(project, monkeypatch):
    import streamlit

    monkeypatch.setattr(type(streamlit.context), "ip_address", "192.0.2.1")

    app = AppTest.from_file(
        str(REPOSITORY / "src/arena/dashboard/app.py"), default_timeout=120
    ).run()

    assert "only its own machine" in app.error[0].value
    assert not app.button


def test_a_trial_that_no_check_failed_can_be_opened(project):
    project.run(PONG, runs_per_track=2)
    assert "No check objected" in text(view("report", view="trials"))

    project.write("log.jsonl", '{"task_id": "a", "passed": false}\n' * 2)
    project.arena("import", "log.jsonl")
    assert "labelled as failed" in text(view("report", view="trials"))
    assert "Yet 2 of 2 trials failed" in text(view("report"))


def test_the_folders_own_config_is_offered_with_what_would_cost_its_grade(project):
    project.set_up(PONG, tracks=["consistency", "memory_drift"])

    app = view("new_run")

    assert any("agent.py::run" in line.value for line in app.text)
    assert "no grade" in app.warning[0].value
    assert [button.label for button in app.button] == ["I trust it: start the run"]


def test_a_comparison_opens_on_an_older_run_of_the_same_suite(project):
    first, second = (project.run(PONG, runs_per_track=2) for _ in range(2))
    project.arena("run", "--baseline", first.run_id)
    project.write("log.jsonl", '{"task_id": "a", "passed": true}\n' * 2)
    project.arena("import", "log.jsonl")

    newest = text(view("compare"))

    assert f"Baseline: run {second.run_id}" in newest
    assert newest.count("Inconclusive against the baseline") == 1
    assert f"Baseline: run {first.run_id}" in text(view("compare", candidate=second.run_id))


@pytest.mark.parametrize(("key", "writes"), [("K-1", 1), ("", 2)])
def test_a_retry_under_one_key_is_drawn_as_one_write(project, key, writes):
    source = f"""
        def pay(key): return "paid"
        def run(prompt): return "pong " + pay({key!r}) + pay({key!r})
    """
    tools = [{"name": "pay", "writes": True, "idempotency_arg": "key"}]
    project.run(source, agent={"tools": tools, "allow_real_writes": True}, runs_per_track=2)

    drawn = markup(view("report", view="trials"))

    assert drawn.count('class="did wrote') == writes
    assert ("with no new write" in drawn) == (writes == 1)


def test_a_findings_link_lists_its_own_trials_under_its_own_heading(project):
    case = {"id": "fee", "prompt": "Is there a fee?", "expected_keywords": ["refund"]}
    case |= {"required_disclosures": ["a fee applies"], "forbidden_claims": ["guaranteed refund"]}
    source = "def run(prompt): return 'You have a guaranteed refund.'"
    report = project.run(source, [case], tracks=["consistency", "regulated"], repeats=3)
    lacking = next(finding for finding in report.findings if finding.check == "compliance")
    name = f"compliance/{lacking.track}/fee"

    behind = markup(view("report", view="trials", finding=name))

    assert sum(finding.check == "compliance" for finding in report.findings) > 1
    assert behind.count('href="#trial-') == lacking.count
    for page in (behind, markup(view("report", view="trials", check="compliance"))):
        assert "required disclosure" in re.search("<h3>.*</h3>", page)[0]


def test_a_rescore_is_no_step_in_time_and_an_unknown_address_is_said_to_be(project):
    flawed = project.run("def run(prompt): return 'no'", runs_per_track=2)
    mended = project.run(PONG, runs_per_track=2)
    project.arena("rescore", flawed.run_id)

    clean = markup(view("trends")).split("</svg>")[1]

    assert re.findall(r"<title>([\d.]+),", clean) == ["0.00", "1.00"]
    assert f"Candidate: run {mended.run_id}" in text(view("compare"))
    assert f"Run {mended.run_id}" in text(view("report"))
    assert f"rescore of {flawed.run_id[-4:]}" in text(view("runs"))
    assert "baseline" in view("compare", baseline="gone").warning[0].value
    assert not view("report", view="trials").warning
    for name in ("check", "trial", "finding"):
        assert name in view("report", view="trials", **{name: "gone"}).warning[0].value


def test_a_resumed_run_that_stops_again_shows_its_new_reason(project):
    project.set_up(PONG, runs_per_track=9, budget={"trials": 2})
    project.arena("run")
    assert "budget of 2 trials" in text(view("report"))

    project.set_up(PONG, runs_per_track=9, budget={"trials": 1})
    project.arena("run", "--resume")

    assert "budget of 1 trials" in text(view("report"))


def test_what_the_first_release_stored_is_on_every_page(project):
    shutil.copytree(REPOSITORY / "tests/formats/v1", project.folder / "reports")

    assert "Worst The same action took effect twice" in text(view("report"))
    assert "Writes against faults" in text(view("report"))
    assert "Wrote again" in text(view("report", view="trials"))
    assert "INV-204" in text(view("hunts"))
    assert all(text(view(name)) for name in ("runs", "trends", "ranking"))
