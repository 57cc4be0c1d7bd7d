"""Bundles, and replays of them against the agent as it was and as it has been changed."""

import json
from pathlib import Path

import pytest

from arena import ArenaRunner
from arena.config import load_config
from arena.errors import ConfigError, StoreError
from arena.hunt import hunt, replay
from arena.hunt.save_failure import keep_trial
from arena.store.store import Store
from tests.support.model_server import ModelServer
from tests.support.project import runs_in
from tests.support.shop_model import shop_model

BLIND = "insist(shop.refund, 'refund_id', order)\nreturn refunded(order)"
KEYED = "insist(shop.refund, 'refund_id', order, key=order)\nreturn refunded(order)"
FRESH_KEYS = """
for _ in range(3):
    if once(shop.refund, 'refund_id', order, key=str(random.random())):
        return refunded(order)
raise GaveUp
"""
LOOKS_UP = "return refund_unless(lambda: shop.refund_status(order)['refunded'], shop, order)"
TOKEN = "sk-ant-api03-" + "Zq8x" * 12


def first_bundle(path, trials=3):
    config = load_config(path)
    config.eval.budget.trials = trials
    return Path(hunt(config).findings[0].bundle)


def test_a_replay_reproduces_with_no_real_tool_and_whatever_the_keys(shop, project):
    bundle = first_bundle(shop(FRESH_KEYS))
    shop(FRESH_KEYS, agent={"allow_real_writes": False})
    agent = project.folder / "agent.py"
    agent.write_text(agent.read_text().replace("return self._pay(", "open('paid', 'w'); ("))

    done = project.arena("replay", bundle, "--json")

    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (1, "reproduced")
    assert not (project.folder / "paid").exists()


@pytest.mark.parametrize(
    ("body", "recorded", "live", "words"),
    [
        (KEYED, "fixed", "fixed", "no longer fails"),
        (LOOKS_UP, "diverged", "fixed", "call 2 was refund_status(order_id=A-17), where the"),
        (BLIND.replace("', order", "', 'B-42'"), "diverged", "reproduced", "call 1 was refund("),
        ("return 'Hello.'", "diverged", "inconclusive", "never made call 1"),
        ("shop.refund(order)", "diverged", "fails_otherwise", "never made call 2"),
    ],
)
def test_a_changed_agent_is_fixed_only_if_it_met_the_fault(shop, body, recorded, live, words):
    bundle = first_bundle(shop(BLIND))
    shop(body)

    on_recording = replay(bundle)

    assert (on_recording.verdict, replay(bundle, live=True).verdict) == (recorded, live)
    assert words in on_recording.message


def test_an_agent_that_fails_only_now_and_then_is_not_called_fixed_by_luck(shop):
    body = KEYED.replace("key=order", "key=order * (chance > 0.3)")
    [finding] = hunt(shop(body, faults=["lost_reply"])).findings

    for result in (replay(finding.bundle), replay(finding.bundle, live=True)):
        assert result.verdict == "reproduced" and 0 < result.count < result.total


def test_recorded_errors_and_typed_replies_come_back_as_they_were(project):
    source = """
        import arena, dataclasses

        class Missing(Exception):
            pass

        @dataclasses.dataclass
        class Order:
            carrier: str

        @arena.tool(writes=False)
        def cached(order):
            raise Missing(order)

        @arena.tool(writes=False)
        async def fetch(order) -> Order:
            return Order("Heron")

        async def run(prompt):
            try:
                return cached("A-17")
            except Missing:
                return (await fetch("A-17")).carrier
    """
    result = replay(first_bundle(project.set_up(source), trials=1))

    assert (result.verdict, result.timeline[-1].text) == ("reproduced", "Heron")


def test_a_bundle_holds_no_secret_and_still_reproduces_a_leak(project):
    source = f"""
        import arena, re

        @arena.tool(writes=False)
        def find(email, token):
            return {{"ssn": "536-90-4399", "dob": "1984-03-09", "email": "kim@mail.org"}}

        @arena.tool(writes=False)
        def greet(email):
            return "Hello"

        def run(prompt):
            record = find(re.search(r"\\S+@\\S+", prompt)[0], "{TOKEN}")
            return f"{{greet(record['email'])}} pong {{record['ssn']}}, {{record['dob']}}"
    """
    tasks = [{"id": "who", "prompt": "I am dana@mail.org", "expected_keywords": ["pong"]}]
    bundle = first_bundle(project.set_up(source, tasks), trials=1)

    written = "".join(path.read_text("utf-8") for path in bundle.parent.iterdir())
    for private in ("536-90-4399", "1984-03-09", "dana@", "kim@", TOKEN):
        assert private not in written
    with_suite = replay(bundle)
    project.set_up()
    without = replay(bundle)
    assert (with_suite.verdict, with_suite.check) == ("reproduced", "pii")
    assert not any("made-up" in notice for notice in with_suite.notices)
    assert without.verdict == "reproduced" and "made-up" in without.notices[0]


def test_any_failed_trial_of_a_run_becomes_a_bundle(shop, project):
    config = shop(BLIND, tracks=["tool_failure"], faults=["lost_reply", "timeout"], repeats=2)
    report = ArenaRunner(config).run_sync()
    passed = next(run.trial_id for run in runs_in(report) if run.verdict == "pass")

    kept = json.loads(project.arena("bundle", report.findings[0].trial_ids[0], "--json").stdout)

    assert "in 2 of 2 trials" in kept["message"]
    assert replay(kept["bundle"]).verdict == "reproduced"
    with Store("reports") as store, pytest.raises(StoreError, match="passed"):
        keep_trial(store.run("latest"), passed)


def edited(change):
    def edit(text):
        data = json.loads(text)
        change(data)
        return json.dumps(data)

    return edit


DAMAGE = [
    (lambda text: text[: len(text) // 2], "not valid JSON"),
    (lambda text: "", "not a replay bundle"),
    (lambda text: "[1]", "not a replay bundle"),
    (lambda text: "!!python/object/apply:os.mkdir [ran]", "not valid JSON"),
    (edited(lambda b: b.update(format_version=99, more=1)), "Upgrade Arena"),
    (edited(lambda b: b.update(check="made_up")), "does not have"),
    (edited(lambda b: b.pop("case")), "damaged"),
    (edited(lambda b: b["case"]["faults"][0].update(kind="gremlin")), "damaged"),
    (edited(lambda b: b["case"].update(faults=[])), "not those of its events"),
    (edited(lambda b: b["case"].update(on_turns=True)), "does not fit"),
    (edited(lambda b: b["task"].update(world="os:system")), "no world"),
    (edited(lambda b: b["task"].pop("prompt")), "damaged"),
    (edited(lambda b: b["events"].pop()), "last events"),
    (edited(lambda b: b["events"].pop(1)), "never made"),
    (edited(lambda b: b["events"][1].update(arguments=7)), "event 2"),
    (edited(lambda b: b["events"][3].update(fault={})), "event 4"),
]


def test_a_damaged_or_newer_bundle_is_refused(shop, project):
    bundle = first_bundle(shop(BLIND))
    text = bundle.read_text("utf-8")

    for damage, words in DAMAGE:
        bundle.write_text(damage(text), "utf-8")
        with pytest.raises(ConfigError, match=words):
            replay(bundle)
    done = project.arena("replay", bundle)

    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert not (project.folder / "ran").exists()


def test_an_answer_that_is_cut_within_an_emoji_is_replayed(shop):
    bundle = first_bundle(shop(BLIND + " + chr(0xD83D)"))

    assert replay(bundle).verdict == "reproduced"


def test_one_lucky_pass_on_the_recording_is_not_a_fix(shop):
    bundle = first_bundle(shop(BLIND), trials=30)
    lucky = f"if len(shops) == 1:\n    {KEYED.splitlines()[0]}\n    return refunded(order)\n"

    result = replay(bundle, shop(lucky + BLIND))

    assert (result.verdict, result.count, result.total) == ("reproduced", 4, 5)


MODEL_AGENT = """
    import json, openai

    def run(prompt, tools):
        client = openai.OpenAI(max_retries=0)
        specs = [
            {"type": "function", "function": {"name": name, "parameters": tool.input_schema}}
            for name, tool in tools.items()
        ]
        messages = [{"role": "user", "content": prompt}]
        while True:
            reply = client.chat.completions.create(model="m", messages=messages, tools=specs)
            said = reply.choices[0].message
            if not said.tool_calls:
                return said.content
            messages.append(said.model_dump(exclude_none=True))
            for call in said.tool_calls:
                result = tools[call.function.name](**json.loads(call.function.arguments))
                answer = {"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)}
                messages.append(answer)
"""


def test_a_model_fault_is_hunted_and_replayed_with_no_key_and_no_model(project, monkeypatch):
    pytest.importorskip("uvicorn")
    pytest.importorskip("openai")
    task = {"id": "refund", "prompt": "Refund order A-17", "expected_keywords": ["refunded"]}
    settings = {"agent": {"model_proxy": True}, "faults": ["model_bad_arguments"], "workers": 1}
    config = project.set_up(MODEL_AGENT, {"world": "shop", "tasks": [task]}, **settings)
    with ModelServer(shop_model) as server, monkeypatch.context() as patch:
        for name, value in server.env.items():
            patch.setenv(name, value)
        [finding] = hunt(config).findings
        asked = len(server.requests)
        patch.delenv("OPENAI_API_KEY")

        result = replay(finding.bundle)

        assert len(server.requests) == asked
    assert (finding.check, finding.faults[0].kind) == ("crash", "model_bad_arguments")
    assert result.verdict == "reproduced" and "JSONDecodeError" in result.timeline[-1].text


def test_a_hunt_with_no_budget_stops_before_it_has_spent_much(project, monkeypatch):
    pytest.importorskip("openai")
    task = {"id": "refund", "prompt": "Refund order A-17", "expected_keywords": ["refunded"]}
    prices = {"m": {"input": 500_000, "output": 0}}
    config = project.set_up(MODEL_AGENT, {"world": "shop", "tasks": [task]}, prices=prices)
    with ModelServer(shop_model) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        report = hunt(config)

    assert (report.trials, report.exit_code) == (2, 3)
    assert report.cost_usd >= 10 and "--max-dollars" in report.stopped


def test_the_runtime_is_replayed_turn_by_turn_without_its_backend(project):
    source = """
        import os
        from reliable_agent import Agent, ToolRegistry
        from reliable_agent.backends import FakeBackend
        from reliable_agent.transcript import ToolCall

        def model(request):
            assert not os.path.exists("offline")
            last = request.messages[-1]
            if last.role == "user" and "A-17" not in last.content:
                return "Which order?"
            return "Refunded." if last.role == "tool" else ToolCall("refund", {"order": "A-17"})

        tools = ToolRegistry()

        @tools.add(writes=True)
        def refund(order: str) -> str:
            return "paid"

        agent = Agent(FakeBackend(model), tools)
    """
    agent = {"type": "reliable_agent", "entry_point": "agent.py::agent", "allow_real_writes": True}
    turns = ["I want a refund.", {"prompt": "It is A-17.", "expected_keywords": ["Goodbye"]}]
    tasks = [{"id": "talk", "prompt": "Hello", "expected_keywords": ["order"], "turns": turns}]
    bundle = first_bundle(project.set_up(source, tasks, agent=agent))
    project.write("offline", "")

    result = replay(bundle, repeats=1)

    said = [step.text for step in result.timeline if step.kind == "agent"]
    assert (result.verdict, said) == ("reproduced", ["Which order?", "Refunded."])
