import json

import pytest

from arena.models.trials.trial import Fault
from arena.models.values import structured
from tests.adapters.bench import LOST, REFUND, WRITES, needs, trial
from tests.support.model_server import Call, Raw

needs("strands")

AGENT = {"type": "strands", "entry_point": "agent::agent", **WRITES}
PRELUDE = """
    from pathlib import Path
    from strands import Agent, ToolContext, tool
    from strands.models.openai import OpenAIModel
    from strands.multiagent import GraphBuilder
    from strands.tools.tools import PythonAgentTool

    model = OpenAIModel(model_id="gpt-6-luna")

    def pay():
        Path("paid").touch()
        return {"status": "refunded"}
    """
TOOLS = {
    "decorated": """
        @tool(context=True)
        def refund_tool(order_id: str, tool_context: ToolContext):
            "Refund."
            return {**pay(), "for": tool_context.invocation_state.get("customer")}
        """,
    "module": """
        def refund(use, **state):
            content = [{"json": pay()}]
            return {"toolUseId": use["toolUseId"], "status": "success", "content": content}

        schema = {"json": {"type": "object", "properties": {"order_id": {"type": "string"}}}}
        spec = {"name": "refund_tool", "description": "Refund.", "inputSchema": schema}
        refund_tool = PythonAgentTool("refund_tool", spec, refund)
        """,
    "yielding": """
        @tool
        async def refund_tool(order_id: str):
            "Refund."
            yield "Working."
            yield pay()
        """,
}
ONE = "agent = Agent(model, tools=[refund_tool])"


@pytest.mark.parametrize("kind", TOOLS)
def test_each_kind_of_tool_is_recorded_as_asked_and_its_faults_reach_the_model(bench, model, kind):
    bench.write(PRELUDE, TOOLS[kind], ONE)
    refused = trial(REFUND, faults=[Fault("error_result", "refund_tool", lasting=True)])

    lost, refused = bench.play(AGENT, trial(REFUND, faults=[LOST]), refused)

    assert lost.asked == [("refund_tool", {"order_id": "A-17"})] * 2
    assert structured(lost.calls[1].result)["status"] == "refunded"
    assert (lost.steps.count("refund_tool"), lost.tokens) == (2, [(20, 10)] * 3)
    assert refused.answer.startswith("Sorry")
    assert "temporarily unavailable" in model.requests[-1].results[0]


@pytest.mark.parametrize("kind", TOOLS)
def test_no_tool_runs_without_consent_and_a_fixed_reply_can_stand_in(bench, kind):
    bench.write(PRELUDE, TOOLS[kind], ONE)
    agent = {"type": "strands", "entry_point": "agent::agent"}
    stub = [{"name": "refund_tool", "returns": {"status": "refunded"}}]

    assert bench.once(agent, REFUND).op == "refuse"
    assert bench.once({**agent, "tools": stub}, REFUND).answer == "Order A-17 has been refunded."
    assert not (bench.folder / "paid").exists()


@pytest.mark.parametrize("agent", [AGENT, {"type": "custom", "entry_point": "agent::run"}])
def test_each_trial_starts_afresh_and_its_turns_are_remembered(bench, agent):
    bench.write(
        PRELUDE, "agent = Agent(model)", "def run(prompt, session_id): return str(agent(prompt))"
    )

    first, second = bench.play(agent, trial("It is A-17.", "Which?"), trial("Which?"))

    assert first.answer.strip() == "Your order is A-17."
    assert second.answer.strip() == "Which order is this about?"


def test_inputs_are_the_invocation_state(bench):
    bench.write(PRELUDE, TOOLS["decorated"], ONE)

    assert bench.once(AGENT, REFUND, inputs={"customer": "7"}).calls[0].result["for"] == "7"


def test_a_graph_answers_with_its_last_node(bench):
    source = """
        built = GraphBuilder()
        built.add_node(Agent(model, tools=[refund_tool]), "clerk")
        agent = built.build()
        """
    bench.write(PRELUDE, TOOLS["decorated"], source)

    played = bench.once(AGENT, REFUND)

    assert (played.answer, len(played.calls)) == ("Order A-17 has been refunded.", 1)


def test_the_calls_of_an_agent_that_is_a_tool_are_seen(bench, model):
    inner = "clerk = Agent(model, name='clerk', tools=[refund_tool])"
    bench.write(PRELUDE, TOOLS["decorated"], inner, "agent = Agent(model, tools=[clerk.as_tool()])")
    model.script = [Call("clerk", input="Go"), Call("refund_tool", order_id="A-17"), "Paid.", "Ok."]

    assert bench.once(AGENT, REFUND).asked == [("refund_tool", {"order_id": "A-17"})]


def test_a_pause_for_a_person_is_unknown_and_max_steps_holds(bench, model):
    source = """
        @tool(context=True)
        def refund_tool(order_id: str, tool_context: ToolContext):
            "Refund."
            return order_id == "A-17" and tool_context.interrupt("sure")
        """
    bench.write(PRELUDE, source, ONE)
    model.script = lambda seen: Call("refund_tool", order_id=seen.prompt)

    paused, looping = bench.play({**AGENT, "max_steps": 3}, trial("A-17"), trial("B-1"))

    assert (paused.end.ending, looping.end.ending, len(looping.calls)) == ("unknown", "timeout", 3)


def test_a_key_that_bedrock_rejects_stops_the_run_and_is_no_crash(bench, model):
    bench.write(PRELUDE, "agent = Agent('amazon.nova-lite-v1:0')")
    bench.env = {
        **dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "loopback"),
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ENDPOINT_URL": model.url,
        "NO_PROXY": "127.0.0.1",
    }
    model.script = lambda seen: Raw(json.dumps({"message": "Invalid token"}), 403)

    assert bench.once(AGENT, "Hi").op == "halt"
