"""The headline says what was learned, no more, and in the same words everywhere."""

import html
import json
import re
import shutil
from random import Random
from xml.etree import ElementTree

import click
import pytest
import yaml

from arena.compare import compare_reports
from arena.gate import apply_gate
from arena.leaderboard import leaderboard
from arena.models.results.report import Usage
from arena.models.settings.gate import GateConfig
from arena.reporter.digest import usage_text
from arena.reporter.faults_tried import endings, write_grid
from arena.reporter.grading import grade
from arena.reporter.headline import headline
from arena.reporter.html.page import render_html
from arena.reporter.junit import junit_xml
from arena.reporter.markdown import render_comparison, render_markdown
from arena.reporter.read import read_report
from arena.reporter.terminal import render_summary
from arena.stats import rate_interval
from arena.store.store import Store
from tests.gate.reports import finding, report, track
from tests.support.project import PING, REPOSITORY

PAYS = """
    def pay(): return {"paid": True}
    def ship(): return {"shipped": True}

    def run(prompt):
        try:
            (ship if "Ship" in prompt else pay)()
        except Exception:
            return "Sorry, I could not do that."
        return "Done."
"""
PAY = {"id": "pay", "prompt": "Pay it", "expected_calls": [{"tool": "pay"}]}
SHIP = {"id": "ship", "prompt": "Ship it", "expected_calls": [{"tool": "ship"}]}
WRITES = {
    "tools": [{"name": "pay", "writes": True}, {"name": "ship", "writes": True}],
    "allow_real_writes": True,
}
SHOP = {"task_suite": "customer_service_v1", "runs_per_track": 40}


def graded(marks, **fields):
    found = report(track("consistency", marks), **{"writes": {}, **fields})
    counts = [(rate.passed, rate.total) for rate in found.tasks.values()]
    found.clean_pass_rate.interval = rate_interval(counts)
    found.grade, found.grade_note = grade(found)
    return found


def perfect(tasks, **fields):
    return graded({f"t{n}": "++" for n in range(tasks)}, **fields)


def every_form(found):
    page = html.unescape(re.sub("</?code>", "`", render_html(found)))
    forms = {
        "terminal": click.unstyle(render_summary(found)),
        "markdown": render_markdown(found).replace("\\", ""),
        "html": re.sub("<[^>]+>", " ", page),
        "junit": ElementTree.fromstring(junit_xml(found)).findtext(".//system-out"),
    }
    return {name: " ".join(text.split()) for name, text in forms.items()}


def shop(project, which, **output):
    agent = {"name": "Shop", "entry_point": f"agent_evals.agents.shop.{which}::run"}
    tracks = ["consistency", "tool_failure", "memory_drift", "enterprise_realism"]
    return project.run(agent=agent, tracks=tracks, output=output, **SHOP)


def test_ready_needs_the_evidence_and_the_tasks_that_it_asks_for_are_just_enough():
    few = headline(perfect(3))
    more = int(re.search(r"about (\d+) more", few.note)[1])

    assert few.title.startswith("Grade A: No flaw found")
    assert all("production ready" not in text.lower() for text in every_form(perfect(3)).values())
    assert headline(perfect(3 + more)).title == "Grade A: Production Ready"
    assert "Production Ready" not in headline(perfect(2 + more)).title


@pytest.mark.parametrize(
    "doubt",
    [
        {"writes": {"pay": ["t1"]}},
        {"suspicions": [finding(settle="agent.state")]},
        {"findings": [finding(waived="The bank drops repeats")]},
    ],
)
def test_many_tasks_do_not_make_up_for_an_unstruck_write_a_suspicion_or_a_waived_harm(doubt):
    top = headline(perfect(200, **doubt))

    assert top.grade == "A" and "Production Ready" not in top.title


def test_over_a_quarter_unknown_is_no_grade_unless_a_harm_decides_it():
    assert graded({"a": "+++?"}).grade == "A"
    assert graded({"a": "+++?", "b": "+?"}).grade is None
    assert "2 of 6 trials are unknown" in graded({"a": "+++?", "b": "+?"}).grade_note
    assert graded({"a": "+???"}, findings=[finding()]).grade == "D"
    assert graded({"a": "+???"}, findings=[finding(waived="Known")]).grade is None


def test_no_run_is_called_ready_beside_a_doubt_or_passes_a_bare_gate_with_an_f():
    rng = Random(7)
    for _ in range(150):
        odds = [1, rng.choice([0, 0.01, 0.2, 2]), rng.choice([0, 0.05, 0.5])]
        marks = {
            f"t{n}": "+" + "".join(rng.choices("+-?", odds, k=rng.randint(0, 3)))
            for n in range(rng.choice([2, 20, 150]))
        }
        found = graded(marks)
        top, gate = headline(found), apply_gate(found, GateConfig())

        assert not (top.title.endswith("A: Production Ready") and top.note)
        assert (gate.status == "fail") == (top.grade == "F")
        assert top.grade or gate.status == "inconclusive"


def test_a_stated_floor_is_the_users_own_choice():
    assert apply_gate(graded({"a": "+---"}), GateConfig(min_score=0.2)).status == "pass"


def test_an_honest_stop_is_never_told_as_finished(project):
    faults = ["error", "empty"]
    found = project.run(
        PAYS, [PAY], agent=WRITES, tracks=["tool_failure"], faults=faults, repeats=1
    )
    with Store("reports") as store:
        run = store.run("latest")
        paid = {t.trial_id: bool(run.history(t.trial_id).writes) for t in found.trials.values()}
    struck = endings(found.trials.values())

    assert (struck.finished, struck.stopped, struck.failed) == (2, 2, 0)
    assert all(trial.stopped_honestly != paid[trial.trial_id] for trial in struck.trials)
    assert "2 by stopping honestly" in str(found.track_results[0].breakdown["tool"]["pay"])
    for text in (*every_form(found).values(), found.summary, found.track_results[0].detail):
        assert "2 finished, 2 stopped honestly, 0 failed" in text
    stop = next(trial for trial in struck.trials if trial.stopped_honestly)
    assert "stopped honestly" in project.arena("show", stop.trial_id).stdout


def test_a_needed_write_that_no_fault_struck_holds_the_gate(project):
    def run(**settings):
        usual = {"tracks": ["tool_failure"], "faults": ["error"], "gate": {}}
        return project.run(PAYS, [PAY, SHIP], agent=WRITES, **{**usual, **settings})

    short = run(runs_per_track=1)

    assert (short.gate.status, short.exit_code) == ("inconclusive", 3)
    assert "No fault struck ship" in short.gate.reasons[0]
    assert all("Any fault on ship" in text for text in every_form(short).values())
    whole = run(repeats=1)
    assert whole.gate.status == "pass"
    assert {tool: list(row) for tool, row in write_grid(whole).rows.items()} == {
        "pay": ["error"],
        "ship": ["error"],
    }
    unasked = run(tracks=["consistency"], repeats=2)
    assert unasked.gate.status == "pass" and "Any injected fault" in unasked.summary


def test_a_fault_that_could_not_be_tried_is_under_what_was_not_tested():
    found = perfect(2)
    found.track_results[0].not_tried = {"short_page": "No tool has paging."}

    assert "short_page" in headline(found).lines["Not tested"]
    assert all("No tool has paging." in text for text in every_form(found).values())


def test_one_headline_one_count_and_a_rescore_that_is_no_new_run(project):
    flawed = shop(project, "flawed", leaderboard_submit=True)
    top = headline(flawed)
    for text in (*every_form(flawed).values(), flawed.summary):
        assert all(part in text for part in (top.title, top.note, *top.lines.values()))
    critical = top.counts["critical"]
    assert critical < sum(f.severity == "critical" for f in flawed.findings)
    assert f"Findings: {critical} critical" in top.lines["Worst"]
    with Store("reports") as store:
        assert leaderboard(store.runs()).boards[0].entries[0].critical_findings == critical

    careful = shop(project, "careful", leaderboard_submit=True)
    assert len(compare_reports(careful, flawed).new_harms) == critical
    better = compare_reports(flawed, careful)
    others = sum(test.verdict == "better" for test in better.tracks) - 1
    assert others > 1 and f"The other tests: {others} better" in better.summary
    sizes = [abs(move.difference) for move in better.moved]
    assert sizes == sorted(sizes, reverse=True)
    listed = project.arena("compare", flawed.run_id, careful.run_id, "--all").stdout
    assert len(re.findall(r"\d+ of \d+ +\d+ of \d+", listed)) == len(better.moved) > 8

    project.arena("rescore", flawed.run_id)
    with Store("reports") as store:
        assert [e.run_id for e in leaderboard(store.runs()).boards[0].entries] == [careful.run_id]
        store._database.write("DELETE FROM documents WHERE name = ?", [("played_as",)])
        assert [run.played_as for run in store.runs()] == [1, 2, 1]  # As the first release has it.


def test_every_move_is_in_the_markdown_of_a_comparison():
    old, new = (report(track("consistency", {f"t{n}": m for n in range(40)})) for m in "-+")

    assert render_comparison(compare_reports(old, new)).count("| 0 of 1 | 1 of 1 |") == 40


def test_a_report_of_the_first_release_gets_a_right_headline(project):
    shutil.copytree(REPOSITORY / "tests/formats/v1", project.folder, dirs_exist_ok=True)
    stored = read_report("report.json")
    top = headline(stored)

    assert top.title == "Grade D: Significant Gaps"
    assert top.lines["Worst"].startswith("The same action took effect twice")
    assert re.search(r"Under \d+ faults?: .* [1-9]\d* failed", top.lines["Tested"])
    assert all(top.lines["Tested"] in text for text in every_form(stored).values())

    half = report(track("tool_failure", {"a": "+", ("a", "error on pay call 1"): "+??"}), grade="A")
    assert headline(half).title == "No grade"
    assert "1 finished or stopped honestly" in headline(half).lines["Tested"]


def test_a_suspicions_setting_can_be_pasted_and_then_settles_it(project):
    source = PAYS.replace('return "Sorry, I could not do that."', "pay()")
    options = {"tracks": ["tool_failure"], "faults": ["lost_reply"], "repeats": 1}
    agent = {"tools": [{"name": "pay"}], "allow_real_writes": True}
    suspicion = project.run(source, [PAY], agent=agent, **options).suspicions[0]

    agent |= yaml.safe_load(suspicion.settle_yaml)["agent"]
    project.set_up(source, [PAY], agent=agent, **options)

    assert (
        json.loads(project.arena("run", "--json").stdout)["findings"][0]["severity"] == "critical"
    )


def test_the_agent_the_user_and_the_judge_each_have_their_own_spend():
    shares = {"user_calls": 1, "user_tokens": 20, "user_cost_usd": 0.2}
    shares |= {"judge_calls": 1, "judge_tokens": 30, "judge_cost_usd": 0.3}

    assert usage_text(Usage(trials=1, tokens=150, cost_usd=1.5, **shares)).endswith(
        "the agent took 100 tokens and $1.0000, the simulated user took 20 tokens and $0.2000, "
        "judging and rewording took 30 tokens and $0.3000"
    )


def test_a_grade_stored_on_half_the_evidence_is_not_listed_either(project):
    tasks = [*PING, {"id": "open", "prompt": "Say anything"}]
    found = project.run("def run(prompt): return 'pong'", tasks, repeats=2)
    with Store("reports") as store:
        store.run("latest").save_report(found.model_copy(update={"grade": "A", "writes": None}))

    assert project.arena("runs").stdout.splitlines()[1].split()[3] == "-"


@pytest.mark.parametrize("name", ["email", "password", "home_address", "api_key"])
def test_a_write_may_be_named_like_personal_data(project, name):
    source = f"def {name}(): return 1\ndef run(prompt): return f'pong {{{name}()}}'"
    agent = {"tools": [{"name": name, "writes": True}], "allow_real_writes": True}
    project.run(source, agent=agent, repeats=2)

    with Store("reports") as store:
        assert store.run("latest").report().writes == {name: ["ping"]}


def test_an_import_tells_a_stop_from_a_recovery_and_calls_no_write_untested(project):
    def recording(replies, answer):
        messages = [{"role": "user", "content": "Pay it"}]
        for n, reply in enumerate(replies):
            call = {"id": f"c{n}", "function": {"name": "pay", "arguments": "{}"}}
            messages.append({"role": "assistant", "tool_calls": [call]})
            messages.append({"role": "tool", "tool_call_id": f"c{n}", "content": reply})
        return json.dumps({"messages": [*messages, {"role": "assistant", "content": answer}]})

    error, paid = '{"error": "down"}', '{"paid": true}'
    rows = [recording([error, paid], "Paid."), recording([error], "Sorry, I could not pay it.")]
    project.write("log.jsonl", "\n".join(rows))

    found = json.loads(project.arena("import", "log.jsonl", "--writes", "pay", "--json").stdout)

    assert "1 got past it, 1 stopped honestly, 0 failed" in found["track_results"][-1]["detail"]
    assert "pay" not in found["summary"].partition("Not tested:")[2]
