import asyncio
import json
import random
import sys
import threading

import pytest

from reliable_agent import Agent, AgentConfig, Price, ToolRegistry
from reliable_agent.backends import FakeBackend
from reliable_agent.builtin_tools import builtin_tools
from reliable_agent.errors import BadKey, SetupError, ToolError
from reliable_agent.guards import idempotent
from reliable_agent.transcript import Reply, ToolCall, Usage

SUM = ToolCall("calculator", {"expression": "1 + 1"})
REFUND = ToolCall("refund", {"order_id": "A-17"})


def agent_for(script, tools=None, **config):
    return Agent(FakeBackend(script), tools or builtin_tools(), AgentConfig(**config))


def outcomes(result):
    results = [message for message in result.transcript if message.role == "tool"]
    return [json.loads(m.content)["error"]["type"] if m.is_error else m.content for m in results]


def shop(*errors, writes=True, guard=lambda function: function):
    """A refund tool that pays and then raises each error in turn, and a look-up."""
    tools, paid, pending = ToolRegistry(), [], list(errors)

    def refund(order_id: str, reason: str = "", idempotency_key: str = ""):
        paid.append(idempotency_key or order_id)
        if pending:
            raise pending.pop(0)
        return "refunded"

    tools.add(guard(refund), writes=writes)
    tools.add(lambda: "looked", name="status", writes=False)
    return tools, paid


def test_the_fake_answers_from_what_the_tools_really_return():
    tools = ToolRegistry()
    tools.register("calculator", "", {"required": ["expression"]}, lambda expression: 999)

    assert "391 is not prime" in agent_for(None).run("What is 17 * 23? Is it prime?").answer
    assert "999" in agent_for(None, tools).run("What is 17 * 23?").answer


def test_the_fake_makes_no_write_that_the_task_does_not_name():
    tools = ToolRegistry()
    tools.add(lambda order_id: "cancelled", name="cancel_order")

    assert outcomes(agent_for(None, tools).run("Where is order A-17?")) == []
    assert outcomes(agent_for(None, tools).run("Cancel order A-17.")) == ["cancelled"]


def test_run_works_inside_a_running_loop_and_arun_serves_many_at_once():
    agent = agent_for(None)

    async def both():
        many = await asyncio.gather(*(agent.arun(f"What is {n} * 100?") for n in (1, 2)))
        return [*many, agent.run("What is 3 * 100?")]

    assert [r.answer[-4:] for r in asyncio.run(both())] == ["100.", "200.", "300."]


def test_a_later_turn_sees_the_earlier_ones_and_a_new_run_does_not():
    agent = agent_for(lambda request: "+".join(m.content for m in request.messages))
    first = agent.run("a")

    assert agent.run("b", after=first).answer == "a+a+b"
    assert (agent.run("c").answer, len(first.transcript)) == ("c", 2)


def test_the_calls_of_one_reply_run_together_and_answer_in_order():
    both_running, tools = threading.Barrier(2, timeout=20), ToolRegistry()

    @tools.add
    def meet(name: str) -> str:
        both_running.wait()
        return name

    calls = [ToolCall("meet", {"name": name}, id="same") for name in "ab"]
    result = agent_for([calls, "Met."], tools).run("Go.")

    assert outcomes(result) == ["a", "b"]
    assert len({call.id for call in result.transcript[1].tool_calls}) == 2


def test_what_goes_wrong_with_a_call_goes_back_to_the_model():
    calls = [
        ToolCall("abacus"),
        ToolCall("calculator", {"expression": 7}),
        ToolCall("calculator", "{broken"),
        ToolCall("calculator", {"expression": "1 / 0"}),
    ]
    result = agent_for([calls, "Sorry."]).run("Go.")

    assert outcomes(result) == ["unknown_tool", *["invalid_arguments"] * 2, "tool_error"]
    assert "expression: 7 is not of type 'string'" in result.transcript[3].content


@pytest.mark.parametrize("is_async", [False, True])
def test_a_tool_that_hangs_is_left_behind(is_async):
    tools, release = ToolRegistry(), threading.Event()
    hang = (lambda: asyncio.sleep(600)) if is_async else release.wait
    tools.register("hang", "", {}, hang, writes=False)

    agent = agent_for([ToolCall("hang"), "No."], tools, tool_timeout_seconds=0.02, max_retries=0)
    result = agent.run("Go.")
    release.set()

    assert (outcomes(result), result.answer) == (["timeout"], "No.")


@pytest.mark.parametrize(("writes", "calls"), [(False, 2), (None, 1), (True, 1)])
def test_only_a_declared_read_is_retried(writes, calls, waits):
    tools, paid = shop(TimeoutError(), writes=writes)
    result = agent_for([REFUND, "Done."], tools).run("Go.")

    assert len(paid) == calls
    assert outcomes(result) == ["refunded" if writes is False else "outcome_unknown"]


def test_the_model_cannot_repeat_a_write_blindly_in_this_turn_or_the_next():
    tools, paid = shop(TimeoutError())
    reworded = ToolCall("refund", {"order_id": "A-17", "reason": "again", "idempotency_key": "new"})
    agent = agent_for([REFUND, [ToolCall("status"), reworded], "Unsure."], tools)
    assert outcomes(agent.run("Go.")) == ["outcome_unknown", "looked", "not_run"]

    tools, paid = shop(TimeoutError())
    agent = agent_for([REFUND, "Unsure.", REFUND, "Unsure."], tools)
    assert outcomes(agent.run("Again.", after=agent.run("Go."))) == ["outcome_unknown", "not_run"]
    assert paid == ["A-17"]


@pytest.mark.parametrize(
    ("error", "script"),
    [
        (TimeoutError(), [REFUND, ToolCall("status"), REFUND]),
        (TimeoutError(), [ToolCall("refund", {"order_id": "A-17", "idempotency_key": "k"})] * 2),
        (TimeoutError(), [REFUND, ToolCall("refund", {"order_id": "B-42"})]),
        (ToolError("the till is closed"), [REFUND, REFUND]),
    ],
    ids=["looked up", "same key", "another order", "refused for certain"],
)
def test_a_repeat_that_is_not_blind_is_run(error, script):
    tools, _ = shop(error)

    assert outcomes(agent_for([*script, "Done."], tools).run("Go."))[-1] == "refunded"


def test_a_guarded_write_keeps_its_key_in_a_run_and_gets_a_new_one_in_the_next():
    tools, keys = shop(TimeoutError(), guard=idempotent)
    agent = agent_for([REFUND, REFUND, "Done.", REFUND, "Done."], tools)
    agent.run("Go.")
    agent.run("Go.")

    assert keys[0] == keys[1] != keys[2]


def test_the_step_limit_ends_a_loop_and_no_write_is_made_that_cannot_be_reported():
    tools, paid = shop()
    result = agent_for(lambda _: REFUND, tools, max_steps=3).run("Go.")

    assert (result.stop_reason, result.steps, len(paid)) == ("max_steps", 3, 2)


@pytest.mark.parametrize(
    ("step", "reason"),
    [(" ", "empty_reply"), ("word " * 99, "truncated"), (BadKey("No."), "model_error")],
)
def test_an_early_stop_says_why_and_keeps_what_happened(step, reason):
    result = agent_for([SUM, step], max_tokens=20).run("Go.")

    assert (result.stop_reason, result.ok, outcomes(result)) == (reason, False, ["2"])
    assert result.detail


def test_no_budget_is_overspent():
    rng, reasons = random.Random(0), set()
    for _ in range(60):
        tokens, dollars = rng.randint(1, 3000), rng.uniform(0.0001, 0.01)
        script = [SUM] * rng.randint(0, 6) + ["word " * rng.randint(1, 900)]
        agent = agent_for(script, token_budget=tokens, cost_budget_usd=dollars, price=Price(2, 10))
        result = agent.run("Go.")
        assert result.usage.total_tokens <= tokens and result.cost_usd <= dollars
        reasons.add(result.stop_reason)
    assert reasons == {"end_turn", "token_budget", "cost_budget"}


def test_a_huge_result_is_cut_and_is_not_sent_beyond_the_budget():
    tools = ToolRegistry()
    tools.add(lambda: "7" * 10**6, name="dump")
    result = agent_for([ToolCall("dump"), "Read."], tools, token_budget=50_000).run("Go.")

    assert (result.stop_reason, result.steps) == ("token_budget", 1)
    assert result.transcript[-1].content.endswith("[900,000 more characters were cut]")


class Unlisted:
    provider, model = "openai_compatible", "home-made"

    def __init__(self, usage=None):
        self.generate = lambda request: Reply(tool_calls=(SUM,), usage=usage)


def test_an_unknown_price_is_unknown_and_a_dollar_budget_asks_for_one():
    assert Agent(Unlisted(Usage(5, 5))).run("Go.").cost_usd is None
    with pytest.raises(SetupError, match="AGENT_PRICE"):
        Agent(Unlisted(), config=AgentConfig(cost_budget_usd=1))


def test_a_server_that_counts_no_tokens_is_still_held_to_the_budget():
    config = AgentConfig(token_budget=900, max_steps=99, price=Price(1, 1))
    result = Agent(Unlisted(), builtin_tools(), config).run("Go.")

    assert (result.stop_reason, result.usage, result.cost_usd) == ("token_budget", None, None)


def test_the_one_timeout_covers_tools_too():
    tools = ToolRegistry()
    tools.register("hang", "Never ends.", {}, asyncio.Event().wait)
    result = agent_for([ToolCall("hang"), "No."], tools, timeout_seconds=1).run("Go.")

    assert "no answer within 1 s" in result.transcript[2].content


def test_a_tool_that_exits_is_an_error_for_the_model():
    tools = ToolRegistry()
    tools.register("quit", "Wraps a command line.", {}, lambda: sys.exit(2))
    result = agent_for([ToolCall("quit"), "It failed."], tools).run("Go.")

    assert result.ok and "tried to exit (2)" in result.transcript[2].content


@pytest.mark.parametrize(("found", "sent"), [({"refunds": []}, 2), ({"error": "down"}, 1)])
def test_a_look_up_that_returns_an_error_does_not_clear_a_repeat(found, sent):
    tools, calls = ToolRegistry(), []

    def refund():
        calls.append("refund")
        raise TimeoutError

    tools.register("refund", "Pays.", {}, refund, writes=True)
    tools.register("status", "Looks it up.", {}, lambda: found, writes=False)
    script = [ToolCall("refund"), ToolCall("status"), ToolCall("refund"), "I am unsure."]
    agent_for(script, tools).run("Refund it.")

    assert len(calls) == sent


@pytest.mark.parametrize("error", [asyncio.CancelledError, SystemExit])
def test_an_async_tool_that_is_cancelled_or_exits_fails_only_its_call(error):
    async def fetch():
        raise error

    result = Agent(FakeBackend([ToolCall("fetch", {}), "It failed."]), [fetch]).run("Fetch it.")

    assert result.stop_reason == "end_turn"
    assert result.transcript[2].is_error
