"""The dashboard and the HTML report, in a real Chromium."""

import json
import re
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from arena.reporter.html.page import render_html
from tests.dashboard.agents import HELD, MARKUP, PRIVATE, UNRULY, UNRULY_TASKS
from tests.support.browser import NO_CHROMIUM, button, dashboard, download, find_chromium
from tests.support.missing import missing
from tests.support.project import REPOSITORY

pytest.importorskip("streamlit")
expect = pytest.importorskip("playwright.sync_api").expect
if not find_chromium():
    missing(NO_CHROMIUM)
expect.set_options(timeout=90_000)


def assert_local(page, address, pid):
    listening = [c for c in psutil.Process(pid).net_connections() if c.status == "LISTEN"]
    assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
    assert [url for url in page.requested if not url.startswith((address, "data:", "blob:"))] == []


def test_a_run_is_set_up_watched_read_and_exported(project, page):
    with dashboard(project.folder, REPOSITORY / "dashboard" / "app.py") as (address, pid, printed):
        page.goto(printed)
        expect(button(page, "Run the demo")).to_be_visible()
        button(page, "Test your own agent").click()
        page.get_by_label("Name", exact=True).fill("Till")
        page.get_by_label("Name", exact=True).press("Enter")
        page.get_by_text("Enter it on the local leaderboard").click()
        page.get_by_text("The same, as YAML").click()
        expect(page.get_by_test_id("stCode")).to_contain_text(
            re.compile("Till.*submit: true", re.S)
        )
        project.write("arena.yaml", download(page, "Download the YAML"))
        button(page, "Start the run").click()

        worst = page.locator(".worst")
        expect(worst).to_contain_text("The same action took effect twice")
        expect(worst.locator(".again")).to_contain_text("R-1002")
        markdown, report = download(page, "Markdown"), json.loads(download(page, "JSON"))
        assert "Till" in download(page, "HTML")

        crash = page.locator(".group", has_text="It crashed").locator(".finding").first
        crash.locator("summary").first.click()
        crash.get_by_text("of this finding").click()
        expect(page.locator(".browser .ended")).to_contain_text("Traceback")
        page.locator(".picker a").nth(1).click()
        expect(page.locator(".picker a").nth(1)).to_have_attribute("aria-current", "true")

        page.get_by_text("Heat map", exact=True).click()
        page.locator("#heat-map a.critical[href$='error_result']").first.click()
        expect(page.locator(".browser")).to_contain_text("It said it had done something")
        expect(page.locator(".browser .struck")).to_contain_text("The tool did not run.")
        page.get_by_text("Scores", exact=True).click()
        expect(page.locator(".radar circle")).to_have_count(5)
        page.get_by_role("link", name="Leaderboard").click()
        expect(page.locator(".rank")).to_have_text("1")
        assert_local(page, address, pid)

    assert markdown == (project.folder / "reports" / f"{report['run_id']}.md").read_text("utf-8")
    from_the_command_line = json.loads(project.arena("run", "--json").stdout)
    for field in ("agent_name", "grade", "overall_score", "findings"):
        assert report[field] == from_the_command_line[field]


def test_an_upload_is_shown_before_it_runs_and_survives_a_reload_and_a_stop(project, page):
    marked = f"{HELD}\n    Path('imported').touch()\n"
    config = project.set_up(marked, runs_per_track=8, concurrency=1)
    bad = project.write("bad.yaml", config.read_text().replace("runs_per_track", "runs_per_trak"))
    with dashboard(project.folder) as (address, pid, printed):
        page.goto(printed.replace("/?", "/new?by=upload&"))
        page.locator("input[type=file]").set_input_files(bad)
        expect(page.get_by_test_id("stCode")).to_have_text(project.arena("run", bad.name).stderr)
        page.reload()
        page.locator("input[type=file]").set_input_files(config)
        expect(page.get_by_text("Imports and runs: agent.py::run")).to_be_visible()
        assert not (project.folder / "imported").exists()

        button(page, "start the run").click()
        expect(page.get_by_text("3 of 8 trials")).to_be_visible()
        page.goto(address)
        page.get_by_text("Watch it, or stop it").click()
        expect(page.get_by_text("3 of 8 trials")).to_be_visible()
        button(page, "Stop the run").click()
        expect(page.get_by_text("stopped early")).to_be_visible()
        project.write("go", "")
        button(page, "Resume").click()
        expect(page.locator(".lead")).to_contain_text("Grade A")
        assert_local(page, address, pid)

    assert (project.folder / "calls").read_text() == "x" * 8


def test_whatever_an_agent_wrote_stays_text_in_both(project, page):
    settings = {"tracks": ["consistency", "tool_failure"], "runs_per_track": 3}
    output = {"leaderboard_submit": True}
    report = project.run(UNRULY, UNRULY_TASKS, agent={"name": MARKUP}, output=output, **settings)

    def assert_text():
        expect(page.locator(".arena").filter(has_text=MARKUP).first).to_be_visible()
        assert page.locator(".arena :is(script, img), img[src*=planted]").count() == 0
        assert page.evaluate("window.ran") is None
        shown = " ".join(page.locator(".arena").all_text_contents())
        assert not any(secret in shown for secret in PRIVATE)

    file = project.write("report.html", render_html(report))
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(file.as_uri())
    assert_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.locator(".panel:visible")).to_have_count(0)
    page.locator("#heat-map .heat a").first.click()
    expect(page.locator(".panel:visible .timeline")).to_contain_text("[masked card]")
    assert [url for url in page.requested if not url.startswith("data:")] == [file.as_uri()]

    page.requested.clear()
    with dashboard(project.folder) as (address, _, printed):
        page.goto(printed)
        for place, proof in (("?view=trials", ".browser .agent"), ("leaderboard", "td a")):
            page.goto(f"{address}/{place}")
            expect(page.locator(proof)).to_contain_text(MARKUP)
            assert_text()
    assert [url for url in page.requested if url.endswith(("planted.png", "/x"))] == []


OPENS_A_SOCKET = """address => new Promise(done => {
    const socket = new WebSocket(address.replace("http", "ws") + "/_stcore/stream")
    socket.onopen = () => done(true)
    socket.onerror = () => done(false)
})"""


@pytest.mark.parametrize("script", [None, REPOSITORY / "dashboard" / "app.py"])
def test_only_a_browser_that_was_given_the_token_gets_in(project, page, script):
    project.run("def run(prompt): return 'pong'", agent={"name": "Till"}, runs_per_track=1)

    with dashboard(project.folder, script) as (address, _, printed):
        for place in ("/", "/runs", "/?token=", "/?token=wr%C3%B6ng", "/_stcore/host-config"):
            assert page.goto(address + place).status == 403
        expect(page.locator("body")).to_contain_text("needs its token")
        assert not page.evaluate(OPENS_A_SOCKET, address)

        page.goto(printed)
        expect(page.locator(".lead")).to_contain_text("Till")
        assert "token" not in page.url and "arena-token" not in page.evaluate("document.cookie")
        bookmark = page.goto(f"{address}/runs")
        expect(page.locator(".arena")).to_contain_text("Till")
        assert bookmark.headers["x-frame-options"] == "SAMEORIGIN"
        assert page.evaluate(OPENS_A_SOCKET, address)

        # A server on another port is sent the cookie, and can open no socket with it.
        with page.context.browser.new_context() as second:
            second.add_cookies(page.context.cookies())
            assert printed.rpartition("=")[2] not in str(second.cookies())
            (with_cookie := second.new_page()).goto(address)
            assert not with_cookie.evaluate(OPENS_A_SOCKET, address)
            assert second.request.post(f"{address}/_stcore/agent/interact").status == 403

        # Nor can a page on that port.
        with ThreadingHTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as other:
            threading.Thread(target=other.serve_forever, daemon=True).start()
            page.goto(f"http://127.0.0.1:{other.server_port}")
            other.shutdown()
        assert not page.evaluate(OPENS_A_SOCKET, address)
        assert page.context.browser.new_page().goto(address).status == 403
