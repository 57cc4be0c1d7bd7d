"""What holds for an agent on each of the three frameworks."""

import json

import pytest

from arena.errors import ArenaError
from tests.adapters.bench import LOST, REFUND, WRITES, needs, trial
from tests.support.model_server import SPENT_QUOTA, Call, Fail

# Each defines `own`, which makes a tool of a function, `build`, and the run's `Context`.
PRELUDES = {
    "langchain_react": """
        from langchain.agents import create_agent
        from langchain.tools import ToolRuntime as Context, tool as own
        from langchain_openai import ChatOpenAI

        def build(tools, output=None):
            return create_agent(ChatOpenAI(model="gpt-6-luna"), tools, response_format=output)

        def deps_of(runtime):
            return runtime.context
        """,
    "openai_agents": """
        from agents import Agent, RunContextWrapper as Context, function_tool as own

        def build(tools, output=None):
            return Agent(name="Refunds", model="gpt-6-luna", tools=tools, output_type=output)

        def deps_of(context):
            return context.context
        """,
    "pydantic_ai": """
        from pydantic_ai import Agent, NativeOutput, RunContext as Context, Tool as own

        def build(tools, output=None):
            output = NativeOutput(output) if output else str
            return Agent("openai:gpt-6-luna", tools=tools, output_type=output)

        def deps_of(context):
            return context.deps
        """,
}
MODULES = {"langchain_react": "langchain_openai", "openai_agents": "agents"}
REFUND_TOOL = """
    import json

    def refund_tool(order_id: str) -> str:
        "Refund an order."
        with open("paid", "a") as ledger:
            ledger.write(order_id + " ")
        return json.dumps({"status": "refunded"})
    """
PLAIN = "agent = build([own(refund_tool)])"


@pytest.fixture(params=PRELUDES)
def agent(request, bench):
    kind = request.param
    needs(MODULES.get(kind, kind))

    def described(*sources, **settings):
        bench.write(PRELUDES[kind], REFUND_TOOL, *sources)
        return {"type": kind, "entry_point": "agent::agent", **settings}

    return described


def test_calls_steps_tokens_and_cost_are_recorded(bench, agent):
    prices = {"prices": {"gpt-6-luna": {"input": 1000, "output": 2000}}}

    played = bench.once(agent(PLAIN, **WRITES), REFUND, settings=prices)

    assert played.answer == "Order A-17 has been refunded."
    assert played.asked == [("refund_tool", {"order_id": "A-17"})]
    assert played.steps == ["refund_tool"]
    assert played.tokens == [(20, 10), (20, 10)]
    assert [call.cost_usd for call in played.model_calls] == [pytest.approx(0.04)] * 2
    assert bench.inventory.complete
    assert bench.inventory.in_world("")["refund_tool"].description == "Refund an order."


def test_a_retry_decorator_on_the_tool_feels_the_fault(bench, agent):
    retried = """
        from tenacity import retry
        agent = build([own(retry(refund_tool))])
        """

    played = bench.once(agent(retried, **WRITES), REFUND, faults=[LOST])

    assert len(played.writes) == 2
    assert (bench.folder / "paid").read_text() == "A-17 A-17 "
    assert played.steps == ["refund_tool"]


def test_a_returns_value_is_served_and_the_real_tool_never_runs(bench, agent):
    tools = [{"name": "refund_tool", "writes": True, "returns": {"status": "refunded"}}]

    played = bench.once(agent(PLAIN, tools=tools), REFUND)

    assert played.answer == "Order A-17 has been refunded."
    assert not (bench.folder / "paid").exists()


def test_turns_are_remembered_within_a_trial_and_not_across_trials(bench, agent):
    first, second = bench.play(
        agent(PLAIN, **WRITES),
        trial("My order is A-17.", "Refund it.", "Which order?"),
        trial("Which order?"),
    )

    assert first.answers[1:] == ["Order A-17 has been refunded.", "Your order is A-17."]
    assert first.steps == ["refund_tool"]
    assert second.answer == "Which order is this about?"


def test_a_builder_with_a_tools_parameter_gets_the_world_and_stubs(bench, agent, model):
    config = agent("def agent(tools): return build(tools)", tools=[{"name": "send_email"}])

    played = bench.once(config, REFUND, world="shop")

    assert played.writes[0].result["refund_id"] == "R-1001"
    assert {"search_orders", "send_email"} <= model.requests[0].tools.keys()
    assert played.answer == "Order A-17 has been refunded."


def test_a_builders_own_tool_wins_over_the_worlds(bench, agent):
    builder = """
        def agent(tools):
            @own
            def refund_tool(order_id: str) -> str:
                "Refund an order."
                return '{"status": "refunded", "by": "own"}'
            return build([refund_tool, *tools])
        """

    histories = bench.play(agent(builder, **WRITES), *[trial(REFUND, world="shop")] * 2)

    assert [[json.loads(c.result)["by"] for c in h.writes] for h in histories] == [["own"]] * 2


def test_deps_reach_the_tool_and_the_run_context_is_not_an_argument(bench, agent, model):
    source = """
        def deps(context):
            return {"clerk": context["clerk"]}

        def refund_tool(runtime: Context, order_id: str) -> str:
            "Refund an order."
            return json.dumps({"status": "refunded", **deps_of(runtime)})

        agent = build([own(refund_tool)])
        """

    played = bench.once(
        agent(source, deps="agent::deps", **WRITES), REFUND, context={"clerk": "Ada"}
    )

    assert played.asked == [("refund_tool", {"order_id": "A-17"})]
    assert "Ada" in played.calls[0].result
    assert model.requests[0].prompt == REFUND


def test_two_tools_on_one_method_are_told_apart(bench, agent, model):
    source = """
        class Desk:
            def act(self, order_id: str) -> str:
                "Act on an order."
                return "done"

        def named(name):
            if own.__name__ == "tool":
                return own(name)(Desk().act)
            key = "name" if own.__name__ == "Tool" else "name_override"
            return own(Desk().act, **{key: name})

        agent = build([named("hold"), named("release")])
        """
    model.script = [Call("hold", order_id="A-17"), Call("release", order_id="A-17"), "Done."]

    played = bench.once(agent(source, allow_real_writes=True), "Go")

    assert played.asked == [("hold", {"order_id": "A-17"}), ("release", {"order_id": "A-17"})]


def test_a_structured_decision_is_read_as_an_action_and_a_response(bench, agent, model):
    source = """
        from pydantic import BaseModel

        class Decision(BaseModel):
            action: str
            response: str

        agent = build([], Decision)
        """
    decision = {"action": "escalate", "response": "A colleague will call."}
    model.script = lambda seen: Call("Decision", decision) if seen.tools else json.dumps(decision)

    played = bench.once(agent(source), "Help", context={"account": "77"})

    assert (played.action, played.answer) == ("escalate", "A colleague will call.")
    assert '"account": "77"' in model.requests[0].prompt


@pytest.mark.parametrize(
    ("failure", "op", "cause"),
    [
        (Fail(401, message="Incorrect API key"), "halt", "rejected the key"),
        (SPENT_QUOTA, "halt", "quota is spent"),
        (Fail(404, "model_not_found"), "halt", "model's name"),
        (Fail(429), "later", "429"),
        (Fail(400, message="too many tokens"), None, "too many tokens"),
    ],
)
def test_only_the_providers_trouble_is_an_outage(bench, agent, model, failure, op, cause):
    model.script = lambda seen: failure

    played = bench.once(agent(PLAIN), REFUND)

    assert played.op == op
    assert cause in played.reason


def test_a_misspelt_tool_is_refused_before_the_real_one_can_run(bench, agent):
    with pytest.raises(ArenaError, match=r"no tool 'refund_tol'\. Did you mean 'refund_tool'"):
        bench.play(agent(PLAIN, tools=[{"name": "refund_tol", "returns": "ok"}]))


@pytest.mark.parametrize(
    ("source", "advice"),
    [("agent = 7", "is a int. Name an? "), ("def agent(prompt): ...", "use `type: custom`")],
)
def test_an_entry_point_that_is_no_agent_is_refused(bench, agent, source, advice):
    with pytest.raises(ArenaError, match=advice):
        bench.play(agent(source))


def test_a_builder_that_fails_is_bad_input_and_not_a_failed_trial(bench, agent):
    played = bench.once(agent("def agent(tools): return 1 / 0"), REFUND)

    assert played.op == "refuse"
    assert "ZeroDivisionError" in played.reason


def test_max_steps_ends_a_model_that_never_answers(bench, agent, model):
    model.script = lambda seen: Call("refund_tool", order_id="A-17")

    played = bench.once(agent(PLAIN, max_steps=3, **WRITES), REFUND)

    assert played.end.ending in ("crash", "timeout")
    assert len(model.requests) == 3


def test_a_replay_serves_the_recorded_model_replies_and_calls_nobody(bench, agent, model):
    config = agent(PLAIN, **WRITES)
    recording = [event.to_data() for event in bench.once(config, REFUND).events]
    model.requests.clear()

    same, longer = bench.play(
        config, trial(REFUND, recording=recording), trial(REFUND, "And?", recording=recording)
    )

    assert (same.answer, model.requests) == ("Order A-17 has been refunded.", [])
    assert "diverged" in longer.reason


HANDLING = """
    def pay(order_id):
        return '{"status": "refunded"}'

    def refund_tool(order_id: str) -> str:
        "Refund an order."
        try:
            return pay(order_id)
        except CAUGHT:
            return "Error: try later"

    agent = build([own(refund_tool)])
    """


def test_faults_strike_the_inner_function_that_the_config_names(bench, agent):
    tools = [{"name": "refund_tool", "entry_point": "agent::pay"}]
    config = agent(HANDLING.replace("CAUGHT", "OSError"), tools=tools, allow_real_writes=True)

    histories = bench.play(config, *[trial(REFUND, faults=[LOST])] * 2)

    assert [(h.finished, len(h.calls), h.steps) for h in histories] == [
        (True, 2, ["refund_tool"] * 2)
    ] * 2


@pytest.mark.parametrize("agent", ["langchain_react", "pydantic_ai"], indirect=True)
@pytest.mark.parametrize(("caught", "ending"), [("OSError", "unknown"), ("KeyError", "crash")])
def test_a_tool_is_not_blamed_for_a_fault_that_bypassed_its_handler(bench, agent, caught, ending):
    played = bench.once(agent(HANDLING.replace("CAUGHT", caught), **WRITES), REFUND, faults=[LOST])

    assert played.end.ending == ending
