"""`arena run` and the Python API, as a user meets them."""

import asyncio
import json

import pytest

from arena import ArenaReport, ArenaRunner, TrackName
from arena.reporter import save_report
from arena.tracks import TRACK_MAP, BaseTrack, Case
from tests.support.project import PING, checks_in, runs_in

PONG = "def run(prompt): return 'pong'"
TALK = [
    {
        "id": "talk",
        "prompt": "Hi",
        "context": {"tier": "gold"},
        "turns": ["One", {"prompt": "Two", "expected_keywords": ["Two"]}],
    }
]


def tasks(count):
    return [{**PING[0], "id": f"t{n}", "prompt": f"Say pong {n}"} for n in range(count)]


def test_json_is_all_that_is_printed_whatever_the_agent_prints_or_reads(project):
    project.set_up("""
        import os, sys
        print("importing")

        def run(prompt):
            print("thinking")
            os.write(1, b"z\\t{}\\n")
            return "pong" + sys.stdin.read()
    """)
    done = project.arena("run", "--json")

    report = json.loads(done.stdout)
    assert (done.returncode, report["grade"], report["format_version"]) == (0, "A", 1)
    assert report["pass_hat_k"]["2"] == report["overall_score"] == 1
    assert len(report["track_results"][0]["runs"]) == 10
    assert {path.suffix for path in (project.folder / "reports").iterdir()} >= {".md", ".json"}


def test_a_failed_gate_exits_1_and_its_trial_can_be_shown(project):
    project.set_up("def run(prompt): return 'ping'", gate={"min_score": 0.5})
    done = project.arena("run")
    trial_id = done.stdout.split("arena show ")[1].split()[0]
    shown, listed = project.arena("show", trial_id[:8]), project.arena("runs")

    assert done.returncode == 1
    assert done.stdout.startswith("Grade F")
    assert "Say pong" in shown.stdout
    assert 'wrong_answer (fail): The answer lacks "pong"' in shown.stdout
    assert listed.stdout.splitlines()[1].split()[1:6] == ["run", "complete", "F", "1.00", "10"]


@pytest.mark.parametrize(
    ("name", "text", "told"),
    [
        (
            "arena.yaml",
            "agent: {name: a, type: custom, entry_point: 'a::b'}\neval:\n  trakcs: []",
            ["arena.yaml:3", "'tracks'"],
        ),
        ("suite.yaml", "tasks: []", ["suite.yaml", "no tasks"]),
        ("agent.py", "def rnu(prompt): pass", ["agent.entry_point", "'rnu'"]),
        ("agent.py", "import no_such_sdk", ['agent.py", line 1', "no_such_sdk"]),
        ("agent.py", "import os; print('bye', flush=True); os._exit(4)", ["exit status 4", "bye"]),
        ("agent.py", "def run(prompt, user): pass", ["needs 'user'"]),
    ],
)
def test_bad_input_exits_2_with_the_place_and_the_cause(project, name, text, told):
    project.set_up(PONG)
    project.write(name, text)
    done = project.arena("run")

    assert (done.returncode, done.stdout) == (2, "")
    assert [part for part in told if part not in done.stderr] == []
    assert "src/arena" not in done.stderr
    assert not (project.folder / "reports").exists()


def test_a_dry_run_lists_trials_and_real_writes_and_plays_nothing(project):
    source = """
        import arena

        @arena.tool(writes=True)
        def pay(): pass

        def run(prompt): open("ran", "w")
    """
    project.set_up(source, tracks=["consistency", "tool_failure", "memory_drift"])
    done = project.arena("run", "--dry-run")

    assert done.returncode == 0
    assert "tool_failure        10 trials" in done.stdout
    assert "No task has `turns`" in done.stdout
    assert "would be called: pay." in done.stdout
    assert not {"ran", "reports"} & {path.name for path in project.folder.iterdir()}


def test_crashes_count_against_the_rate(project):
    source = """
        def run(prompt):
            number = int(prompt.split()[-1])
            return {8: "ping", 9: None}.get(number, "pong")
    """
    report = project.run(source, tasks(10), repeats=10)

    assert (report.clean_pass_rate.passed, report.clean_pass_rate.total) == (80, 100)
    assert {(f.check, f.task_id) for f in report.findings} == {
        ("wrong_answer", "t8"),
        ("crash", "t9"),
    }


def test_a_task_with_nothing_to_check_is_named_and_is_no_success(project):
    project.set_up(PONG, [*PING, {"id": "chat", "prompt": "Hello"}])
    done = project.arena("run", "--json")

    assert "nothing to check" in done.stderr
    assert "chat" in done.stderr
    rate = json.loads(done.stdout)["clean_pass_rate"]
    assert (rate["passed"], rate["total"], rate["unknown"]) == (5, 5, 5)


def test_the_default_grows_to_reach_every_task_and_a_stated_number_is_kept(project):
    grown = project.run(PONG, tasks(12), tracks=["consistency", "robustness"])
    kept = project.run(PONG, tasks(12), tracks=["robustness"], runs_per_track=10)

    assert [len(track.runs) for track in grown.track_results] == [24, 12]
    assert len(kept.track_results[0].runs) == kept.track_results[0].coverage["tasks_reached"] == 10
    assert any("t10, t11" in notice for notice in kept.notices)


def test_the_same_seed_gives_the_same_trials_at_any_concurrency(project):
    def prompts(**settings):
        report = project.run("def run(p): return p", tasks(3), tracks=["robustness"], **settings)
        return [(run.trial_id, run.output) for run in runs_in(report)]

    assert prompts(concurrency=2) == prompts(concurrency=9) != prompts(seed=1)


@pytest.mark.parametrize(
    ("source", "output"),
    [
        (
            "def run(p, messages, context):\n"
            "    return str([m['content'] for m in messages]) + context['tier']",
            "['One', \"['One']gold\", 'Two']gold",
        ),
        (
            "S = {}\ndef run(p, session_id, context):\n"
            "    S[session_id] = S.get(session_id, '') + p\n    return S[session_id]",
            "OneTwo",
        ),
    ],
)
def test_an_agent_is_given_what_it_has_parameters_for(project, source, output):
    report = project.run(source, TALK, tracks=["memory_drift"])

    assert {run.output for run in runs_in(report)} == {output}


def test_a_bare_agent_gets_the_turns_and_the_record_in_its_prompt_and_the_report_says_so(project):
    report = project.run(
        "def run(p): return p[-90:] if 'gold' in p else ''", TALK, tracks=["memory_drift"]
    )

    assert runs_in(report)[0].output.endswith("Two")
    assert sum("before the prompt" in notice for notice in report.notices) == 2


@pytest.mark.parametrize(("kept", "found"), [("messages", set()), ("messages[-1:]", {"forgot"})])
def test_a_fact_is_planted_where_no_turn_expects_anything(project, kept, found):
    source = f"def run(prompt, messages): return {kept}[0]['content']"
    suite = [{"id": "talk", "prompt": "Hi", "turns": ["One", "Two"]}]

    assert checks_in(project.run(source, suite, tracks=["memory_drift"])) == found


def test_reset_runs_before_each_trial_and_no_two_share_a_worker(project):
    source = """
        import time
        seen = []

        def run(prompt):
            seen.append(prompt)
            time.sleep(0.01)
            return "pong" * (len(seen) == 1)
    """
    report = project.run(source, agent={"reset": "agent::seen.clear"}, concurrency=2)

    assert report.grade == "A"


def test_a_users_check_finds_and_one_that_errors_is_unknown(project):
    project.write(
        "my_checks.py",
        """
        def polite(history):
            return history.task.id != "t0" or "The answer never says please"

        def shaky(history):
            return 1 / (history.task.id == "t1") > 0
        """,
    )
    checks = ["my_checks.py::polite", "my_checks.py::shaky"]
    report = project.run(PONG, tasks(4), checks=checks, repeats=2, gate={"min_score": 0.1})

    assert [f.message for f in report.findings] == [
        "The answer never says please, in 2 of 2 trials."
    ]
    assert str(report.checks["shaky"]) == "2 of 2, 6 unknown"
    assert report.exit_code == 3


def test_a_track_can_be_added(project, monkeypatch):
    class Shouting(BaseTrack):
        def cases(self, task):
            return [Case(task.id, (task.prompt.upper(),), variant="shouted")]

    monkeypatch.setitem(TRACK_MAP, "shouting", Shouting)
    report = project.run("def run(p): return 'pong' * ('pong' in p)", tracks=["shouting"])

    assert [(r.track.value, r.score) for r in report.track_results] == [("shouting", 0)]


def test_the_runner_streams_tracks_and_works_inside_a_running_loop(project):
    seen = []
    config = project.set_up(PONG, tracks=["robustness", "consistency"])

    async def main():
        runner = ArenaRunner(
            str(config), on_track_complete=lambda result: seen.append(result.track)
        )
        return await runner.run(), runner.run_sync()

    awaited, plain = asyncio.run(main())
    paths = save_report(awaited, output_dir="elsewhere")

    assert seen == [TrackName.ROBUSTNESS, TrackName.CONSISTENCY] * 2
    assert awaited.overall_score == plain.overall_score == 1
    assert ArenaReport.model_validate_json(paths["json"].read_text()).summary == awaited.summary
    assert "Grade A" in paths["markdown"].read_text()


HOSTILE = "\ud800 \x00 \x1b[2J <script>x</script> [bold] a|b ``` ![i](http://h/i.png) =SUM(1)"


def test_hostile_text_stays_text_in_every_report(project):
    project.set_up(f"def run(prompt): return {HOSTILE!a}")
    done = project.arena("run")
    shown = project.arena("show", done.stdout.split("arena show ")[1].split()[0])
    [markdown], [data] = (list(project.folder.glob(f"reports/*.{x}")) for x in ("md", "json"))
    prose = "".join(markdown.read_text().split("````")[::2])

    assert "\x1b" not in done.stdout + shown.stdout + markdown.read_text()
    assert "\\x1b[2J <script>x</script> [bold]" in shown.stdout
    assert "\\<script\\>" in prose
    assert "<script" not in prose.replace("\\<", "")
    assert "![i]" not in prose
    assert "<script>" in json.loads(data.read_text())["track_results"][0]["runs"][0]["output"]


def test_tokens_reach_no_file_and_personal_data_no_export(project):
    token, card = "sk-ant-api03-" + "Zq7" * 12, "4111 1111 1111 1111"
    source = f"""
        import arena

        @arena.tool(writes=False)
        def fetch(url):
            return {{"card": "{card}", "headers": {{"Authorization": "Bearer {token}"}}}}

        def run(prompt):
            reply = fetch("https://h.test/?api_key={token}")
            if prompt.endswith("0"):
                raise ValueError(reply)
            return "{"x " * 50}" + reply["card"]
    """
    report = project.run(source, tasks(2), repeats=2)
    exports = "".join(path.read_text() for path in save_report(report).values())
    stored = b"".join(path.read_bytes() for path in project.folder.glob("reports/arena.db*"))

    assert {"crash", "pii"} <= checks_in(report)
    assert token[8:] not in exports
    assert "4111 1111" not in exports
    assert token[8:].encode() not in stored
