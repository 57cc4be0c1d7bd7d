"""Messages that come again, processes that die, turns that are cancelled, and paged listings."""

import asyncio
import json
import threading
import time

import pytest

from reliable_agent import Agent, AgentConfig, ToolRegistry, guards
from reliable_agent.backends import FakeBackend
from reliable_agent.errors import InvalidResult, OutcomeUnknown, SetupError
from reliable_agent.ledger import isolated
from reliable_agent.transcript import ToolCall


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENT_STORE", str(tmp_path / "store.db"))
    return tmp_path / "store.db"


def new_process(monkeypatch):
    monkeypatch.setattr("reliable_agent.ledger._LOADED_AT", time.perf_counter_ns())
    return isolated()


def test_two_deliveries_at_once_are_handled_once_and_a_new_message_again(store):
    handled, answers = [], []

    @guards.deduplicated
    def handle(text, session_id, message_id):
        handled.append(text)
        time.sleep(0.05)
        return f"answer {len(handled)}"

    def deliver():
        answers.append(handle("Hi", "s", "m1"))

    threads = [threading.Thread(target=deliver) for _ in "12"]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]

    assert answers == ["answer 1", "answer 1"]
    assert (handle("Hi", "s", "m2"), handle("Hi", "t", "m1")) == ("answer 2", "answer 3")
    assert store.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("dies", [False, True])
def test_a_write_with_no_key_is_not_sent_again_by_the_next_process(monkeypatch, dies):
    paid = []

    @guards.idempotent
    def pay(bill):
        paid.append(bill)
        if dies and len(paid) == 1:
            raise SystemExit
        return {"receipt": len(paid)}

    def deliver(message_id):
        with new_process(monkeypatch), guards.conversation("s", message_id):
            try:
                return pay("B-1")
            except (SystemExit, OutcomeUnknown) as error:
                return type(error)

    outcomes = [deliver("m1"), deliver("m1"), deliver("m2")]

    once, twice = {"receipt": 1}, {"receipt": 2}
    assert outcomes == (
        [SystemExit, OutcomeUnknown, OutcomeUnknown] if dies else [once, once, twice]
    )


def test_a_key_follows_from_the_message_even_where_the_disk_is_lost(monkeypatch, store):
    keys = []
    pay = guards.idempotent(lambda bill, idempotency_key="": keys.append(idempotency_key) or "ok")

    for message_id in ("m1", "m1", "m2"):
        with new_process(monkeypatch), guards.conversation("s", message_id):
            pay("B-1")
        store.unlink()

    assert keys[0] == keys[1] != keys[2]


def test_a_cancelled_turn_leaves_a_history_in_which_every_call_has_a_result():
    tools, started = ToolRegistry(), asyncio.Event()

    @tools.add(writes=True)
    async def refund() -> str:
        started.set()
        await asyncio.sleep(60)

    agent = Agent(FakeBackend([ToolCall("refund"), "I cannot confirm it."]), tools)

    async def story():
        turn = asyncio.ensure_future(agent.arun("Refund", session_id="s", message_id="m1"))
        await started.wait()
        turn.cancel()
        await asyncio.wait([turn])
        return [await agent.arun("Well?", session_id="s", message_id="m2") for _ in "12"]

    second, repeat = asyncio.run(story())

    assert [one.role for one in second.transcript[:4]] == ["user", "assistant", "tool", "user"]
    assert json.loads(second.transcript[2].content)["error"]["type"] == "outcome_unknown"
    assert (repeat.answer, repeat.steps) == ("I cannot confirm it.", 0)


def test_a_store_that_cannot_be_used_is_named(store):
    store.write_text("This is no database, though it is long enough to be taken for one." * 9)

    with pytest.raises(SetupError, match="Choose another AGENT_STORE"):
        Agent(FakeBackend(["Hi"])).run("Hi", session_id="s")


def test_a_listing_comes_whole_or_not_at_all():
    def rows(pages, at=0):
        return {"rows": [at], "next": at + 1 if at + 1 < pages else None}

    whole = guards.every_page(items="rows", next="next", cursor_arg="at", max_pages=3)(rows)

    assert whole(3) == {"rows": [0, 1, 2], "next": None}
    with pytest.raises(InvalidResult, match="over 3 pages"):
        whole(4)


def test_spans_that_carry_messages_make_a_suite(project):
    def order_status(order_id: str) -> str:
        return "shipped"

    for name, on in (("plain.jsonl", False), ("full.jsonl", True)):
        script = FakeBackend([ToolCall("order_status", {"order_id": "A-17"}), "It has shipped."])
        config = AgentConfig(trace_path=name, trace_messages=on)
        Agent(script, [order_status], config).run("Where is A-17?")

    done = project.arena("import", "full.jsonl", "--to-suite", "suite.yaml")

    assert "Where is" not in (project.folder / "plain.jsonl").read_text()
    assert "It has shipped." in (project.folder / "full.jsonl").read_text()
    suite = (project.folder / "suite.yaml").read_text()
    assert "Where is A-17?" in suite and "order_status" in suite, done.stderr
