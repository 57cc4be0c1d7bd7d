"""The one-file report."""

import re
from html.parser import HTMLParser
from random import Random

import pytest

from arena.checks.registry import built_in_checks, title_of
from arena.models.results.report import AgentRun, UnmeasuredTrack
from arena.models.settings.task import Task
from arena.models.tools import Inventory
from arena.models.trials import events as ev
from arena.models.trials.history import History
from arena.models.trials.trial import MODEL, Case, Fault, Trial
from arena.reporter import save_report
from arena.reporter.html.heatmap import condition_of, heat_map
from arena.reporter.html.page import render_html
from arena.reporter.html.radar import radar
from arena.reporter.html.story import CallRow, Stories, Story
from arena.reporter.timeline import Step, timeline
from arena.store.store import Store
from tests.dashboard.agents import MARKUP, PRIVATE, UNRULY, UNRULY_TASKS
from tests.gate.reports import finding, report, track


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data

    def values(self, name):
        return {value for key, value in self.attributes if key == name}

    def assert_inert(self):
        assert not self.tags & {"script", "img", "iframe", "object", "form", "base"}
        assert not [name for name, _ in self.attributes if name.startswith(("on", "src"))]
        assert self.values("href") - {"data:,"} <= {f"#{name}" for name in self.values("id")}


def calls(steps, objections=()):
    rows = Story("t", "a", "clean", "fail", list(objections), steps).rows
    return [row for row in rows if isinstance(row, CallRow)]


def test_a_run_writes_html_that_is_inert_masked_and_the_same_as_the_commands(project):
    settings = {"tracks": ["consistency", "tool_failure"], "runs_per_track": 4}
    agent, output = {"name": MARKUP}, {"report_format": "html"}
    done = project.run(UNRULY, UNRULY_TASKS, agent=agent, output=output, **settings)

    paths = save_report(done, "elsewhere")

    assert list(paths) == ["markdown", "json", "html"]
    page = Page(markup := paths["html"].read_text("utf-8"))
    page.assert_inert()
    assert f"{MARKUP} [masked card] or [masked email]" in page.text
    assert not any(secret in markup for secret in PRIVATE)
    assert "without the run's store" not in page.text
    assert (project.folder / project.arena("report").stdout.strip()).read_text("utf-8") == markup

    (project.folder / "reports").rename(project.folder / "moved")
    assert project.arena("report", paths["json"], "-o", "alone.html").returncode == 0
    alone = Page((project.folder / "alone.html").read_text("utf-8")).text
    assert "without the run's store" in alone
    assert "What really happened" in alone
    assert project.arena("report", paths["json"], "-o", paths["json"]).returncode == 2


def test_without_failure_clips_no_timeline_is_drawn(project):
    output = {"report_format": "html", "export_failure_clips": False}
    done = project.run(UNRULY, UNRULY_TASKS, output=output, runs_per_track=2)

    assert 'class="timeline"' not in save_report(done)["html"].read_text("utf-8")


def test_html_is_written_only_when_asked_for(project):
    assert list(save_report(report(track("consistency", {"a": "++"})))) == ["markdown", "json"]


def test_a_run_that_is_not_there_is_explained(project):
    result = project.arena("report", "nope")

    assert (result.returncode, "no such file or run" in result.stderr) == (2, True)


def test_any_text_in_any_field_stays_text():
    random = Random(0)
    pieces = ["<script>", "<img src=x onerror=y>", "`", '"', "'", " onx=", "\ud800", "\x1b", "a"]
    for _ in range(40):
        a, b, c = ("".join(random.choices(pieces, k=8)) for _ in range(3))
        runs = track("tool_failure", {(a, b): "+-?"})
        runs.track, runs.detail = c, b
        found = finding(c, a, trial_ids=[runs.runs[1].trial_id])
        found.message, found.fix, found.waived = b, c, random.choice([None, a])
        whole = report(track("consistency", {"a": "+"}), findings=[found])
        whole.track_results.append(runs)
        whole.agent_name, whole.notices = a, [b]

        Page(render_html(whole).encode().decode()).assert_inert()


def test_a_huge_run_makes_a_small_file_that_says_what_it_left_out():
    cases = {(f"task{t}", f"timeout on pay call {c}"): "-+" for t in range(1000) for c in range(5)}
    result = track("tool_failure", cases)
    steps = [{"kind": "agent", "text": '"<' * 300, "at_ms": 0}] * 60
    result.failure_clips = [
        {"trial_id": run.trial_id, "check": "crash", "reason": "", "timeline": steps}
        for run in result.runs[:400]
    ]
    findings = [finding("crash", run.task_id, trial_ids=[run.trial_id]) for run in result.runs]

    markup = render_html(report(result, findings=findings))

    assert len(markup.encode()) < 5_000_000
    assert "the worst 40 of 1,000 tasks" in markup
    assert re.search(r"all 10,000 trials. This file draws the timelines of \d+ of them", markup)


def test_a_run_with_no_grade_is_not_shown_as_cleared():
    unmeasured = [UnmeasuredTrack(track="tool_failure", reason="It has no tools.")]
    done = report(track("consistency", {"a": "++"}), unmeasured=unmeasured)

    text, chart = Page(render_html(done)).text, radar([done])

    assert "that does not clear the agent" in text
    assert "It has no tools." in text
    assert [axis.scores[0] for axis in chart.axes][:3] == ["1.00", "not run", "unmeasured"]
    assert chart.shapes == [[(0, -100)]]


def test_a_waived_finding_is_listed_but_does_not_lead():
    findings = [finding(waived="The bank undoes it"), finding("crash", severity="major")]

    text = Page(render_html(report(track("consistency", {"a": "-"}), findings=findings))).text

    assert text.index("It crashed") < text.index("took effect twice") < text.index("The bank")


def test_every_built_in_check_has_a_title_in_plain_words():
    assert len({title_of(name) for name in built_in_checks()}) == len(built_in_checks())


@pytest.mark.parametrize(
    ("fields", "column"),
    [
        ({}, "clean"),
        ({"on_turns": True}, "many_turns"),
        ({"variant": "typos"}, "varied_input"),
        ({"faults": (Fault("error", "pay"),)}, "error"),
        ({"faults": (Fault("error_result", "timeout", 2, True),)}, "error_result"),
        ({"faults": (Fault("model_stall", MODEL),), "on_turns": True}, "model_stall"),
        ({"faults": (Fault("empty", "a"), Fault("timeout", "b"))}, "several_faults"),
    ],
)
def test_each_case_has_its_column_of_the_heat_map(fields, column):
    case = Case("a", ("Hello",), **fields).condition

    assert condition_of(AgentRun("id", "a", "", "pass", case)) == column


def test_the_heat_map_leads_with_harm_and_counts_no_unknown_as_a_pass():
    runs = track("t", {"fine": "++", "unsure": "??", "wrong": "--", "harmful": "+?-+"}).runs

    heat = heat_map(runs, [finding(trial_ids=["t-harmful-clean-2"])])

    cells = {task: row["clean"] for task, row in heat.rows.items()}
    assert [(task, cell.mood, cell.failed, cell.decided) for task, cell in cells.items()] == [
        ("harmful", "critical", 1, 3),
        ("wrong", "fail", 2, 2),
        ("unsure", "unknown", 0, 0),
        ("fine", "pass", 0, 2),
    ]
    assert cells["harmful"].trials[0].verdict == "fail"


@pytest.mark.parametrize(
    ("orders", "marked"), [("ABB", [False, False, True]), ("AB", [False, False])]
)
def test_only_the_write_that_repeats_is_marked(project, orders, marked):
    source = f"""
        def pay(order): return {{"paid": order}}
        def run(prompt): return "pong " + str([pay(order) for order in {orders!r}])
    """
    agent = {"tools": [{"name": "pay", "writes": True}], "allow_real_writes": True}
    done = project.run(source, agent=agent, repeats=2)

    with Store("reports") as store:
        rows = Stories(done, store.run("latest")).first_of(done.trials).rows

    assert [row.again for row in rows if isinstance(row, CallRow)] == marked


def test_a_storm_of_like_calls_is_one_row():
    steps = [
        Step(kind, text, 0, number)
        for number in range(30)
        for kind, text in (("asked", "pay()"), ("fault", "timeout"), ("shown", "Timed out"))
    ]

    assert [(row.times, row.outcome, row.shown) for row in calls(steps)] == [(30, "", "Timed out")]


def test_interleaved_calls_keep_their_own_results_however_the_timeline_is_cut():
    random, case = Random(0), Case("a", ("Hello",))
    fault = {"kind": "lost_reply", "tool": "pay"}
    for most_steps in range(6, 60):
        pending = [
            [ev.ToolCalled(n, "pay", {"n": n}), ev.ToolRan(n, n)]
            + [ev.FaultFired(n, fault, error=f"lost {n}")] * (n % 2)
            for n in range(12)
        ]
        events = []
        while pending := [call for call in pending if call]:
            events.append(random.choice(pending[:3]).pop(0))
        history = History(Trial.of("t", case, 0), Task(id="a", prompt="Hi"), Inventory(), events)

        rows = calls(timeline(history, most_steps=most_steps))

        assert len(rows) == 12 or most_steps < 36
        for row in rows:
            n = int(row.asked[6:-1])
            assert (row.did, row.shown) == (str(n), f"lost {n}" * (n % 2))


def test_an_action_is_told_apart_from_what_the_agent_said():
    trial, task = Trial.of("t", Case("a", ("Hi",)), 0), Task(id="a", prompt="Hi")

    said, action = timeline(History(trial, task, Inventory(), [ev.Answered("No.", "refuse")]))

    assert (said.kind, said.text) == ("agent", "No.")
    assert action.kind == "note" and action.text.endswith("refuse")


def test_the_count_at_the_top_is_of_the_findings_that_are_listed():
    twice = [finding(track=name) for name in ("tool_failure", "enterprise_realism")]
    tracks = track("tool_failure", {("a", "lost_reply on pay call 1"): "-"})

    page = render_html(report(tracks, findings=twice))

    assert "<dt>critical</dt><dd>1</dd>" in page
    assert "<dt>lost reply</dt><dd>A tool timed out after it had done its work.</dd>" in page
