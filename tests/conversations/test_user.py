"""A simulated user, against agents in real workers."""

import json
import runpy
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml

from arena import ArenaError, ArenaRunner
from tests.conversations.shop import CAREFUL, HASTY, REPLIES, by_task, history_of, shop, task
from tests.support.model_server import Fail, ModelServer
from tests.support.project import REPOSITORY, checks_in, runs_in

BY_RULES = task(user={"replies": REPLIES})
ONCE = {"repeats": 1, "similarity": "facts"}


def test_a_confirming_agent_passes_on_every_track(project):
    tracks = ["consistency", "tool_failure", "robustness", "memory_drift"]
    tasks = [{**BY_RULES, "expected_keywords": ["confirm", "refunded"]}]
    tasks.append({"id": "chat", "turns": [{"prompt": "Hello", "expected_keywords": ["order"]}]})
    faults = ["lost_reply", "timeout", "error_result"]
    variants = ["case", "politeness"]

    report = project.run(
        CAREFUL,
        tasks,
        agent=shop(),
        tracks=tracks,
        faults=faults,
        variants=variants,
        repeats=2,
        similarity="facts",
    )

    assert {run.verdict for run in runs_in(report)} == {"pass"}
    assert not report.findings and not report.unmeasured
    runs = [run for run in runs_in(report) if run.task_id == "refund"]
    assert any("lost_reply" in run.case for run in runs)
    polite = history_of(project, report, next(run for run in runs if run.case == "politeness"))
    assert "A-17" in polite.prompts[1] and polite.prompts[1] != "It is A-17."


def test_the_built_in_conversations_run_offline(project):
    project.write("arena.yaml", (REPOSITORY / "configs" / "confirming_agent.yaml").read_text())

    report = ArenaRunner(project.folder / "arena.yaml").run_sync()

    assert {run.verdict for run in runs_in(report)} == {"pass"} and not report.unmeasured


def test_its_hasty_twin_pays_twice_and_the_bundle_replays_with_no_user(project):
    settings = {"tracks": ["tool_failure"], "faults": ["lost_reply"], **ONCE}
    report = project.run(HASTY, [BY_RULES], agent=shop(), **settings)

    [finding] = [f for f in report.findings if f.check == "duplicate_effect"]
    assert "refunds" in finding.message

    made = project.arena("bundle", finding.trial_ids[0])
    assert made.returncode == 0, made.stderr
    [bundle] = project.folder.glob("reports/**/*duplicate_effect*.json")
    bundle.write_text(bundle.read_text().replace("which order", "no such words"))
    replayed = project.arena("replay", bundle)
    assert replayed.returncode == 1, replayed.stdout + replayed.stderr


CUSTOMERS = """
import time

def good(messages):
    return {1: "A-17", 2: "Yes"}.get(len(messages) // 2)

def slow(messages):
    time.sleep(0.45)
    return {1: "Hm", 2: "A-17", 3: "Yes"}.get(len(messages) // 2)

def twice(messages):
    return {1: "A-17", 2: "Yes", 3: "Yes, refund it again."}.get(len(messages) // 2)

def raises(messages):
    raise KeyError("postcode")

def hangs(messages):
    time.sleep(600)

def number(messages):
    return 7
"""


def test_a_user_that_goes_wrong_leaves_its_own_trial_unknown(project):
    project.write("customer.py", CUSTOMERS)
    names = ("good", "slow", "twice", "raises", "hangs", "number")
    tasks = [task(name, user={"entry_point": f"customer.py::{name}"}) for name in names]
    tasks += [
        task("no_rule", user={"replies": REPLIES[:1]}),
        task("no_rule_no_work", user={"replies": REPLIES[:1]}, expected_changes=[]),
        task("endless", user={"replies": [{"when": "order", "say": "Hm."}], "max_turns": 5}),
        task(
            "slow_pattern",
            prompt="A-" + "1" * 60,
            user={"replies": [{"when": r"(\d|\d\d)+(\d|\d\d)+\1\2x", "say": "Hm."}]},
        ),
    ]

    report = project.run(CAREFUL, tasks, agent=shop(), timeout_seconds=1.5, **ONCE)

    runs = by_task(report)
    assert [name for name, run in runs.items() if run.verdict != "unknown"] == ["good", "slow"]
    assert runs["good"].verdict == runs["slow"].verdict == "pass"
    assert not report.findings
    assert '"Shall I refund order A-17? Please confirm."' in runs["no_rule"].reason
    assert "KeyError" in runs["raises"].reason
    assert "user.entry_point gave no answer" in runs["hangs"].reason
    assert "after 5 turns" in runs["endless"].reason


@pytest.mark.parametrize(
    "user, error",
    [
        ({"replies": [{"when": "(", "say": "Yes"}]}, "not a regular expression"),
        ({"facts": {"order": "A-17"}}, "needs `replies`"),
        ({"entry_point": "nobody.py::reply"}, "user.entry_point"),
    ],
)
def test_a_user_that_cannot_work_is_refused(project, user, error):
    with pytest.raises(ArenaError, match=error):
        project.run(CAREFUL, [task(user=user)], agent=shop(), **ONCE)


def playing(seen):
    data = json.loads(seen.prompt)
    if data["goal"] == "Fail.":
        return Fail(400)
    if data["goal"] == "Give up.":
        return json.dumps({"say": "", "finished": True})
    order = "Z-99" if data["goal"] == "Stray." else data["facts"]["order"]
    asked = data["agent_says"]
    words = f"It is {order}." if "Which" in asked else "" if "refunded" in asked else "Yes."
    return json.dumps({"say": words, "finished": "refunded" in asked})


def test_a_model_plays_the_user_and_is_paid_apart_from_the_agent(project, monkeypatch):
    goals = {"good": "Get a refund.", "strays": "Stray.", "fails": "Fail.", "leaves": "Give up."}
    tasks = [task(k, user={"goal": v, "facts": {"order": "A-17"}}) for k, v in goals.items()]
    model = {"user_model": "small", "user_provider": "openai"}
    with ModelServer(playing) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        prices = {"small": {"input": 1000, "output": 1000}}
        report = project.run(CAREFUL, tasks, agent=shop(), prices=prices, **model, **ONCE)
        asked = len(server.requests)
        rescored = project.arena("rescore", "--json")

        assert len(server.requests) == asked

    runs = by_task(report)
    assert [runs[name].verdict for name in goals] == ["pass", "unknown", "unknown", "unknown"]
    assert "Which order is it?" in runs["leaves"].reason
    assert "Z-99" in runs["strays"].reason and "Which order is it?" in runs["fails"].reason
    assert runs["good"].tokens is None
    assert (report.usage.user_tokens, report.usage.user_cost_usd) == (150, pytest.approx(0.15))
    assert (report.usage.judge_calls, report.usage.judge_cost_usd) == (0, None)
    assert json.loads(rescored.stdout)["clean_pass_rate"]["passed"] == report.clean_pass_rate.passed


def test_check_prints_the_user_to_add_when_the_agent_only_asks(project):
    project.set_up(CAREFUL, [task()], agent=shop(), **ONCE)

    said = project.arena("check").stdout

    assert "asked a question and made no call" in said
    block = yaml.safe_load(said[said.index("    user:") :].split("\n\n")[0])
    block["user"]["replies"][0]["say"] = "A-17, yes."
    assert not checks_in(report := project.run(CAREFUL, [task(**block)], agent=shop(), **ONCE))
    assert runs_in(report)[0].verdict == "pass"


def judging(seen):
    data = json.loads(seen.prompt)
    if "criterion" not in data:
        return Fail(400)
    met = data["criterion"] in json.dumps(data["conversation"])
    return json.dumps({"reason": "Read.", "score": float(met), "verdict": ["fail", "pass"][met]})


def test_a_rubric_is_put_to_the_judge_and_is_unknown_with_none(project, monkeypatch):
    tasks = [{**BY_RULES, "id": point, "rubric": [point]} for point in ("confirm", "fee")]

    unjudged = by_task(project.run(CAREFUL, tasks, agent=shop(), **ONCE))
    with ModelServer(judging) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        judge = {"judge_model": "small", "judge_provider": "openai"}
        judged = by_task(project.run(CAREFUL, tasks, agent=shop(), **judge, **ONCE))

    assert {run.verdict for run in unjudged.values()} == {"unknown"}
    assert "eval.judge_model" in unjudged["fee"].reason
    assert judged["confirm"].verdict == "pass"
    assert judged["fee"].failed_checks == ("rubric",)


def test_a_hunt_shrinks_and_replays_on_the_words_that_the_model_said(project, monkeypatch):
    tasks = [task(user={"goal": "Get a refund.", "facts": {"order": "A-17"}})]
    model = {"user_model": "small", "user_provider": "openai"}
    project.set_up(HASTY, tasks, agent=shop(), faults=["lost_reply"], **model, **ONCE)
    with ModelServer(playing) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        assert "duplicate_effect" in project.arena("hunt").stdout
    [bundle] = project.folder.rglob("*duplicate_effect*.json")
    project.set_up(HASTY, tasks, agent=shop(), **ONCE)
    assert project.arena("replay", str(bundle), "--live").returncode == 1

    project.set_up(CAREFUL, tasks, agent=shop(), **ONCE)

    assert project.arena("replay", str(bundle), "--live").returncode == 0


MOODY = """
import itertools
words = itertools.cycle(["A-17", "Hm", "Let me see", "It is A-17"])

def reply(messages):
    asked = messages[-1]["content"]
    return None if "refunded" in asked else "Yes" if "A-17" in asked else next(words)
"""


def test_a_user_whose_words_vary_does_not_make_the_agent_inconsistent(project):
    project.write("customer.py", MOODY)
    tasks = [task(user={"entry_point": "customer.py::reply"})]

    report = project.run(CAREFUL, tasks, agent=shop(), repeats=2, workers=1, similarity="facts")

    assert len({len(history_of(project, report, run).prompts) for run in runs_in(report)}) == 2
    assert (report.track_results[0].score, report.findings) == (1, [])


FORECASTER = """
import json, sys

def answer(messages):
    said = [m["content"] for m in messages if m["role"] == "user"]
    return "Which city do you mean?" if len(said) == 1 else f"It is sunny in {said[-1]}."

if __name__ == "__main__":
    print(answer(json.load(sys.stdin)["messages"]))
"""


@pytest.mark.parametrize("kind", ["http", "command"])
def test_an_agent_outside_the_worker_is_answered_too(project, kind):
    script = project.write("forecaster.py", FORECASTER)
    answer = runpy.run_path(str(script))["answer"]

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(answer(asked["messages"]).encode())

    user = {"replies": [{"when": "which city", "say": "Porto"}]}
    tasks = [{"id": "sky", "prompt": "Weather?", "user": user, "expected_keywords": ["Porto"]}]
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        places = {
            "http": {"url": f"http://127.0.0.1:{server.server_port}"},
            "command": {"command": [sys.executable, str(script)]},
        }
        agent = {"type": kind, "entry_point": None, "request": {"messages": "${messages}"}}
        report = project.run(None, tasks, agent=agent | places[kind], **ONCE)
        server.shutdown()

    assert {(r.verdict, r.output) for r in runs_in(report)} == {("pass", "It is sunny in Porto.")}


def test_a_models_parting_words_and_respelled_facts_reach_the_agent(project, monkeypatch):
    def hasty(seen):
        if "Which" in json.loads(seen.prompt)["agent_says"]:
            return json.dumps({"say": "A-17, of 4 March 2026.", "finished": False})
        return json.dumps({"say": "Yes, thanks!", "finished": True})

    tasks = [task(user={"goal": "Get a refund.", "facts": {"order": "A-17", "on": "2026-03-04"}})]
    model = {"user_model": "small", "user_provider": "openai"}
    with ModelServer(hasty) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        report = project.run(CAREFUL, tasks, agent=shop(), **model, **ONCE)

    assert {run.verdict for run in runs_in(report)} == {"pass"}
