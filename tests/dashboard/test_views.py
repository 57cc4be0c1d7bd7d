"""Each page of the dashboard, drawn without a browser."""

import html
import json
import re

import pytest
import yaml

from tests.support.project import REPOSITORY

AppTest = pytest.importorskip("streamlit.testing.v1").AppTest
PONG = "def run(prompt): return 'pong'"


def view(name, **address):
    def script(name):
        import importlib
        from pathlib import Path

        from arena.dashboard.shelf import Shelf

        with Shelf(Path("reports")) as shelf:
            importlib.import_module(f"arena.dashboard.views.{name}").show(shelf)

    app = AppTest.from_function(script, args=[name], default_timeout=120)
    app.query_params.update(address)
    assert not app.run().exception
    return app


def markup(app):
    return " ".join(json.loads(part.proto.json)["html"] for part in app.get("bidi_component"))


def text(app):
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", markup(app))).split())


def test_an_empty_store_offers_the_demo_and_is_not_created(project):
    app = AppTest.from_file(str(REPOSITORY / "dashboard/app.py"), default_timeout=120).run()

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

    app = AppTest.from_file(str(REPOSITORY / "dashboard/app.py"), default_timeout=120).run()

    assert not app.exception
    assert "Move it aside" in app.code[0].value


def test_the_form_follows_the_type_and_holds_back_a_config_that_is_not_complete(project):
    app = view("new_run")
    app.selectbox(key="type").select("command").run()
    assert "needs a command" in app.code[-1].value
    assert not app.button

    app.text_input(key="command-command").input("node agent.js")
    app.number_input(key="tools").set_value(1).run()
    app.text_input(key="tool-0-name").input("refund")
    app.selectbox(key="tool-0-writes").select("No").run()

    assert yaml.safe_load(app.code[0].value)["agent"] == {
        "name": "Shop assistant",
        "type": "command",
        "command": "node agent.js",
        "tools": [{"name": "refund", "writes": False}],
    }
    assert [button.label for button in app.button] == ["Start the run"]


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

    app = AppTest.from_file(str(REPOSITORY / "dashboard/app.py"), default_timeout=120).run()

    assert "only its own machine" in app.error[0].value
    assert not app.button
