"""The dashboard in a real Chromium, used as people use it: in haste, and with the Back button."""

import json
import re

import pytest
import yaml

from arena.dashboard.jobs import Jobs
from tests.dashboard.agents import HELD
from tests.support.browser import NO_CHROMIUM, button, dashboard, download, find_chromium, until

pytest.importorskip("streamlit")
expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.skipif(not find_chromium(), reason=NO_CHROMIUM)
expect.set_options(timeout=90_000)
PONG = "def run(prompt): return 'pong'"


def field(page, label):
    return page.get_by_label(label, exact=True)


def at(printed, place):
    return printed.replace("/?", f"/{place}{'&' if '?' in place else '?'}")


def test_the_form_is_taken_as_it_stands_starts_one_run_and_is_behind_the_report(project, page):
    project.set_up(PONG).unlink()
    jobs = Jobs(project.folder / "reports")
    with dashboard(project.folder) as (_, _, printed):
        page.goto(at(printed, "new"))
        expect(page).to_have_url(re.compile("by=form"))
        for name in ("first", "second", "gone"):
            field(page, "Entry point").fill(f"{name}.py::run")
            agent = yaml.safe_load(download(page, "Download the YAML"))["agent"]
            assert agent["entry_point"] == f"{name}.py::run"

        page.reload()
        expect(field(page, "Entry point")).to_have_value("gone.py::run")
        button(page, "Start the run").click()
        button(page, "Back to the set-up").click()
        expect(field(page, "Entry point")).to_have_value("gone.py::run")

        field(page, "Entry point").fill("agent.py::run")
        field(page, "Or your own suite's file").fill("suite.yaml")
        button(page, "Start the run").dblclick(delay=60)
        expect(page.locator(".lead")).to_contain_text("1 task in")
        assert json.loads(download(page, "JSON"))["suite"] == "suite"
        assert [bool(job.run_id) for job in jobs.all()] == [True, False]

        page.go_back()
        expect(field(page, "Entry point")).to_have_value("agent.py::run")
        page.get_by_role("link", name="Runs").click()
        expect(page.locator("tr", has_text="failed")).to_contain_text("gone.py")


def test_back_undoes_one_step_and_a_bookmark_keeps_its_pair(project, page):
    def run(which):
        agent = {"name": which, "entry_point": f"agent_evals.agents.shop.{which}::run"}
        settings = {"task_suite": "customer_service_v1", "runs_per_track": 20}
        return project.run(agent=agent, tracks=["tool_failure"], **settings)

    careful, flawed = run("careful"), run("flawed")
    with dashboard(project.folder) as (_, _, printed):
        page.goto(printed)
        expect(page).to_have_url(re.compile(flawed.run_id))
        assert (
            page.locator(".arena :is(table, figure, svg)").first.get_attribute("class")
            == "heat grid"
        )
        page.locator(".grid a.critical[aria-label^='refund_tool, lost reply']").click()
        expect(page.locator(".browser h3")).to_contain_text("took effect twice")
        filtered, listed = page.url, page.locator(".picker").inner_text()

        def pick(label, option):
            page.get_by_role("combobox", name=label).click()
            page.get_by_role("option", name=option).first.click()

        for step in (
            lambda: page.get_by_text("Scores", exact=True).click(),
            lambda: pick("Run", "careful"),
            lambda: pick("Condition", "Any"),
        ):
            step()
            expect(page).not_to_have_url(filtered)
            until(lambda: page.locator(".picker").all_inner_texts() != [listed])
            page.go_back()
            expect(page).to_have_url(filtered)
            until(lambda: page.locator(".picker").all_inner_texts() == [listed])
        page.go_back()
        expect(page.locator(".grid")).to_be_visible()

        page.get_by_role("link", name="Compare").click()
        expect(page).to_have_url(re.compile(f"baseline={careful.run_id}"))
        bookmark = page.url
        page.go_back()
        expect(page.locator(".grid")).to_be_visible()
        run("careful")
        page.set_viewport_size({"width": 390, "height": 800})
        page.goto(bookmark)
        expect(page.locator("#comparison")).to_contain_text(f"Candidate: run {flawed.run_id}")
        box = page.locator(".tests td", has_text="worse").first.bounding_box()
        assert box["x"] + box["width"] <= 390


def test_a_stopped_run_has_a_step_that_can_be_taken_and_the_list_follows_it(project, page):
    project.set_up(HELD, runs_per_track=6, concurrency=1, budget={"trials": 2})
    with dashboard(project.folder) as (_, _, printed):
        page.goto(at(printed, "new"))
        button(page, "start the run").click()
        expect(page.locator(".banner", has_text="stopped early")).not_to_contain_text("--resume")
        field(page, "Budget in trials").fill("3")
        button(page, "Resume").click()
        expect(page.locator(".banner")).to_contain_text("budget of 3 trials")

        project.write("agent.py", f"{HELD}\n    # Edited.")
        button(page, "Resume").click()
        expect(page.get_by_test_id("stCode")).to_contain_text("agent.py")
        button(page, "Start a new run").click()
        expect(page.get_by_text("0 of 6 trials")).to_be_visible()
        page.get_by_role("link", name="Runs").click()
        expect(page.locator("tbody tr").first).to_contain_text("running")
        project.write("go", "")
        expect(page.locator("tbody tr").first).to_contain_text("stopped")
        expect(page.locator("tbody tr")).to_have_count(2)


def test_an_upload_that_failed_is_still_there(project, page):
    config = project.set_up(PONG, agent={"entry_point": "gone.py::run"})
    with dashboard(project.folder) as (_, _, printed):
        page.goto(at(printed, "new?by=upload"))
        page.locator("input[type=file]").set_input_files(config)
        button(page, "start the run").click()
        button(page, "Back to the set-up").click()

        expect(page.get_by_text("The last upload: arena.yaml")).to_be_visible()
        expect(page.get_by_text("Imports and runs: gone.py::run")).to_be_visible()
