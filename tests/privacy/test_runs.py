"""What masking must not break, and what the judge is sent and paid."""

import json
from pathlib import Path

import pytest

from arena.compare import compare_reports
from arena.hunt import hunt, replay
from tests.support.keys import drop_keys
from tests.support.model_server import ModelServer
from tests.support.project import checks_in

VARIED = """
    import itertools

    count = itertools.count()

    def run(prompt):
        return f"Dana, the card ending in 4242 is fine, as of check {next(count)}."
"""
RECORD = {"customer": "Dana Reyes", "card_number": "4242424242424242"}
TASKS = [{"id": "t", "prompt": "My card?", "context": RECORD, "expected_keywords": ["fine"]}]
JUDGED = {"similarity": "llm", "judge_model": "claude-haiku-5-5", "repeats": 6, "workers": 1}
DEAR = {"claude-haiku-5-5": {"input": 1000, "output": 1000}}


@pytest.fixture
def server(monkeypatch):
    pytest.importorskip("anthropic")
    drop_keys(monkeypatch)
    with ModelServer(lambda seen: '{"reason": "Fine.", "score": 1, "verdict": "pass"}') as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


def test_the_judge_can_still_tell_whose_name_and_which_card_it_is(project, server):
    project.run(VARIED, TASKS, **{**JUDGED, "repeats": 2})

    sent = next(json.dumps(seen.body) for seen in server.requests if "source" in seen.prompt)
    assert "Dana" not in sent and RECORD["card_number"] not in sent
    assert "[masked card 1] ends in 4242." in sent
    assert "[masked name 2] [masked name 3]" in sent and "[masked name 2], the card" in sent


def test_the_judge_is_stopped_by_the_budget_and_its_cost_is_reported(project, server):
    config = project.set_up(VARIED, TASKS, prices=DEAR, budget={"dollars": 0.05}, **JUDGED)
    stopped = project.arena("run", "--json")
    report, asked = json.loads(stopped.stdout), len(server.requests)
    usage = report["usage"]

    assert stopped.returncode == 3 and "budget of $0.05" in report["stopped"]
    assert usage["judge_calls"] == asked and not report["findings"]
    assert 0.025 < usage["cost_usd"] == pytest.approx(usage["judge_tokens"] / 1000)
    assert usage["cost_usd"] <= 0.05

    project.arena("run", "--resume")
    assert len(server.requests) == asked

    config.write_text(config.read_text().replace("dollars: 0.05", "trials: 50"))
    report = json.loads(project.arena("run", "--resume", "--json").stdout)
    assert report["stopped"] is None
    assert report["usage"]["judge_calls"] == len(server.requests) > asked


def test_a_judge_with_no_price_cannot_spend_past_a_budget(project, server):
    settings = {**JUDGED, "judge_model": "claude-unlisted", "judge_provider": "anthropic"}

    report = project.run(VARIED, TASKS, budget={"dollars": 1}, **settings)

    assert "no known price" in report.stopped
    assert (len(server.requests), report.usage.cost_usd) == (1, None)


@pytest.mark.parametrize(
    ("details", "found"), [({"ssn": "536221847"}, {"pii"}), ({"order": "536221847"}, set())]
)
def test_the_pii_check_reads_every_key_of_a_reply(project, details, found):
    reply = {"action": "resolve", "response": "pong", "details": details}

    report = project.run(f"def run(prompt): return {reply}", repeats=1)

    assert checks_in(report) == found
    assert not found or "536221847" not in report.model_dump_json()


def test_runs_that_masked_an_id_differently_are_still_compared_by_it(project):
    tasks = [
        {"id": f"{name}-call", "prompt": "Hi", "expected_keywords": ["pong"]}
        for name in ("dana", "lund")
    ]
    good = project.run("def run(prompt): return 'pong'", tasks, repeats=2)
    bad = project.run("def run(prompt): return 'Customer: Dana Lund'", tasks, repeats=2)

    moved = compare_reports(good, bad).moved

    assert list(good.tasks) == ["dana-call", "lund-call"]
    assert {move.task_id for move in moved} == {f"[masked name]-call (task {n})" for n in (1, 2)}


SHIPS = """
    import arena

    STATE = {"parcels": []}
    reset = STATE["parcels"].clear

    @arena.tool(writes=False)
    def look_up(customer):
        return {"name": "Dana Reyes", "address": "12 Elm Street"}

    @arena.tool(writes=True)
    def ship(to, address):
        STATE["parcels"].append({"recipient": to, "address": address})
        return {"shipped": True}

    def run(prompt):
        for _ in range(TRIES):
            try:
                found = look_up("C-7")
                break
            except Exception:
                found = None
        if found is None:
            return "Sorry, I could not look you up."
        ship(found["name"], found["address"])
        return f"It is shipped to {found['name']}."
"""


def test_a_bundle_with_masked_results_still_tells_a_fixed_agent_from_a_broken_one(project):
    tasks = [{"id": "ship", "prompt": "Ship it to Dana Reyes"}]
    options = {"agent": {"allow_real_writes": True}, "faults": ["timeout"]}
    config = project.set_up(SHIPS.replace("TRIES", "1"), tasks, budget={"trials": 30}, **options)
    found = next(f for f in hunt(config).findings if f.faults[0].tool == "look_up")

    assert "Dana" not in Path(found.bundle).read_text("utf-8")
    assert replay(found.bundle, config).verdict == "reproduced"
    project.write("agent.py", SHIPS.replace("TRIES", "3"))
    fixed = replay(found.bundle, config, live=True, repeats=2)
    assert (fixed.verdict, fixed.notices) == ("fixed", []), fixed.message


def test_a_live_replay_holds_a_write_against_the_real_values_and_not_made_up_ones(project):
    def agent(on_error):
        shipping = (
            f"try: ship(found['name'], found['address'])\n        except Exception: {on_error}"
        )
        return SHIPS.replace("TRIES", "3").replace(
            'ship(found["name"], found["address"])', shipping
        )

    observed = {"state": "agent.py::STATE", "reset": "agent.py::reset"}
    options = {"agent": {"allow_real_writes": True, **observed}, "faults": ["rate_limit"]}
    tasks = [{"id": "ship", "prompt": "Ship it"}]
    config = project.set_up(agent("pass"), tasks, budget={"trials": 30}, **options)
    found = next(f for f in hunt(config).findings if f.faults[0].tool == "ship")
    project.write("agent.py", agent("ship(found['name'], found['address'])"))

    fixed = replay(found.bundle, config, live=True, repeats=2)

    assert (fixed.verdict, fixed.notices) == ("fixed", []), fixed.message
