"""The history holds what the model asked for and was shown, whatever wraps it."""

import pytest

from arena.models.trials.trial import Fault
from tests.adapters.bench import LOST, REFUND, WRITES, needs, trial
from tests.support.model_server import Call

needs("langchain_openai", "agents", "pydantic_ai")

LANGCHAIN = """
    from typing import Annotated
    from langchain.agents import create_agent
    from langchain_core.messages import ToolMessage
    from langchain_core.runnables import RunnableConfig, RunnableLambda
    from langchain_core.tools import InjectedToolCallId, tool
    from langchain_openai import ChatOpenAI
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode, tools_condition
    from langgraph.types import Command, interrupt

    model = ChatOpenAI(model="gpt-6-luna", use_responses_api=False)

    def graph(tools, **options):
        built = StateGraph(MessagesState)
        built.add_node("agent", lambda state: {"messages": [model.invoke(state["messages"])]})
        built.add_node("tools", tools)
        built.add_edge(START, "agent")
        built.add_conditional_edges("agent", tools_condition)
        built.add_edge("tools", "agent")
        return built.compile(**options)
    """
PLAIN = """
    @tool
    def refund_tool(order_id: str) -> str:
        "Refund."
        return "refunded"
    """
IN_LANGCHAIN = """
    @tool({options})
    def refund_tool(order_id: str, call: Annotated[str, InjectedToolCallId], cfg: RunnableConfig):
        "Refund."
        text = "Error: declined" if order_id == "B-1" else '{{"paid_out": 40}}'
        return {result}

    agent = create_agent(model, [refund_tool])

    def run(prompt):
        return agent.invoke({{"messages": prompt}})["messages"][-1].text
    """
IN_OTHERS = """
    from {package} import *

    {decorator}
    def refund_tool(ctx: {context}[None], order_id: str):
        text = "Error: declined" if order_id == "B-1" else '{{"paid_out": 40}}'
        return {result}

    agent = Agent({arguments}, tools=[refund_tool])

    async def run(prompt):
        return {run}
    """
MESSAGE = "ToolMessage(text, tool_call_id=call)"
OPENAI = {
    "package": "agents",
    "decorator": "@function_tool",
    "context": "RunContextWrapper",
    "arguments": "name='a', model='gpt-6-luna'",
    "run": "(await Runner.run(agent, prompt)).final_output",
}
PYDANTIC = {
    "package": "pydantic_ai",
    "decorator": "",
    "context": "RunContext",
    "arguments": "'openai:gpt-6-luna'",
    "run": "(await agent.run(prompt)).output",
}


def in_langchain(result, options=""):
    return "langchain_react", LANGCHAIN + IN_LANGCHAIN.format(result=result, options=options)


WRAPPED = {
    "artifact": in_langchain("text, {'secret': 1}", "response_format='content_and_artifact'"),
    "command": in_langchain(f"Command(update={{'messages': [{MESSAGE}]}})"),
    "message": in_langchain(MESSAGE),
    "text": ("openai_agents", IN_OTHERS.format(result="[ToolOutputText(text=text)]", **OPENAI)),
    "return": ("pydantic_ai", IN_OTHERS.format(result="ToolReturn(text, metadata=1)", **PYDANTIC)),
}


def agent_of(kind, **more):
    entry_point = "agent::run" if kind == "custom" else "agent::agent"
    return {"type": kind, "entry_point": entry_point, **WRITES, **more}


def refund_once(seen):
    return f"Saw {seen.results[0]}" if seen.results else Call("refund_tool", order_id=seen.prompt)


@pytest.mark.parametrize("by_its_adapter", [True, False])
@pytest.mark.parametrize("wrapper", WRAPPED)
def test_the_content_is_recorded_and_spoiled_and_supplied_arguments_are_not(
    bench, model, wrapper, by_its_adapter
):
    kind, source = WRAPPED[wrapper]
    bench.write(source)
    model.script = refund_once
    faults = [[Fault(fault, "refund_tool")] for fault in ("schema_drift", "error_result")]

    paid, declined, drifted, refused = bench.play(
        agent_of(kind if by_its_adapter else "custom"),
        trial("A-17"),
        trial("B-1"),
        *(trial("A-17", faults=fault) for fault in faults),
    )

    assert paid.asked == [("refund_tool", {"order_id": "A-17"})]
    assert [p.calls[0].result for p in (paid, declined)] == ['{"paid_out": 40}', "Error: declined"]
    assert '{"paidOut": 40}' in drifted.answer.replace("\\", "")
    assert "temporarily unavailable" in refused.answer


@pytest.mark.parametrize("wrapper", ["artifact", "command"])
def test_a_fixed_reply_and_a_recorded_one_reach_the_model(bench, model, wrapper):
    kind, source = WRAPPED[wrapper]
    bench.write(source)
    model.script = refund_once

    stubbed = bench.once(agent_of(kind, tools=[{"name": "refund_tool", "returns": "ok"}]), "A-17")
    real = bench.once(agent_of(kind), "A-17")
    replayed = bench.once(agent_of(kind), "A-17", recording=[e.to_data() for e in real.events])

    assert (stubbed.answer, replayed.answer) == ("Saw ok", real.answer)


def test_a_message_that_is_flagged_as_an_error_is_no_write(bench):
    flagged = "ToolMessage('The bank is closed.', tool_call_id=call, status='error')"
    bench.write(in_langchain(flagged)[1])

    played = bench.once(agent_of("langchain_react"), REFUND)

    assert played.calls[0].result == {"error": "The bank is closed."}


SAME_NAME = {
    "openai_agents": """
        from agents import Agent, function_tool
        from agents.tool import tool_namespace

        def group(name):
            def cancel(order_id: str):
                return name
            return tool_namespace(name=name, description=name, tools=[function_tool(cancel)])

        agent = Agent(name="a", model="gpt-6-luna", tools=group("orders") + group("shipping"))
        """,
    "pydantic_ai": """
        from pydantic_ai import Agent, FunctionToolset

        def group(name):
            def cancel(order_id: str):
                return name
            return FunctionToolset([cancel]).prefixed(name)

        agent = Agent("openai:gpt-6-luna", toolsets=[group("orders"), group("shipping")])
        """,
}


@pytest.mark.parametrize(("kind", "joint"), [("openai_agents", "."), ("pydantic_ai", "_")])
def test_tools_that_share_a_bare_name_stay_apart_and_one_entry_speaks_for_both(bench, kind, joint):
    bench.write(SAME_NAME[kind])

    bench.play(agent_of(kind, tools=[{"name": "cancel", "writes": False}]))

    found = {tool.name: tool.writes for tool in bench.inventory.all_tools()}
    assert found == {f"orders{joint}cancel": False, f"shipping{joint}cancel": False}
    assert bench.inventory.notices == []


@pytest.mark.parametrize("memory", ["InMemorySaver()", "None"])
def test_a_static_pause_is_unknown(bench, memory):
    options = f"checkpointer={memory}, interrupt_before=['tools']"
    bench.write(LANGCHAIN, PLAIN, f"agent = graph(ToolNode([refund_tool]), {options})")

    played = bench.once(agent_of("langchain_react"), REFUND)

    assert (played.end.ending, played.calls) == ("unknown", [])


def test_a_tool_that_is_run_again_after_a_pause_is_one_call(bench):
    source = """
        @tool
        def refund_tool(order_id: str) -> dict:
            "Refund."
            interrupt("Sure?")
            return {"status": "refunded"}

        agent = graph(ToolNode([refund_tool]), checkpointer=InMemorySaver())

        def run(prompt):
            thread = {"configurable": {"thread_id": "1"}}
            agent.invoke({"messages": prompt}, thread)
            return agent.invoke(Command(resume=True), thread)["messages"][-1].text
        """
    bench.write(LANGCHAIN, source)

    played = bench.once(agent_of("custom"), REFUND)

    assert [(c.result, c.error) for c in played.calls] == [({"status": "refunded"}, None)]


def test_a_deferred_call_gets_the_result_that_the_model_is_shown(bench):
    source = """
        from pydantic_ai import Agent, CallDeferred, DeferredToolResults
        from pydantic_ai.capabilities import HandleDeferredToolCalls

        def refund_tool(order_id: str):
            raise CallDeferred()

        async def later(ctx, asked):
            paid = {"status": "refunded"}
            return DeferredToolResults(calls={call.tool_call_id: paid for call in asked.calls})

        handler = HandleDeferredToolCalls(handler=later)
        agent = Agent("openai:gpt-6-luna", tools=[refund_tool], capabilities=[handler])
        """
    bench.write(source)

    played = bench.once(agent_of("pydantic_ai"), REFUND)

    assert [(c.result, c.error) for c in played.calls] == [({"status": "refunded"}, None)]


def test_a_graph_with_fallbacks_loads_and_its_own_node_may_write_unseen(bench):
    tools = "ToolNode([refund_tool]).with_fallbacks([RunnableLambda(lambda state: {})])"
    bench.write(LANGCHAIN, PLAIN, f"agent = graph({tools})")

    played = bench.once(agent_of("langchain_react"), REFUND)

    assert (played.finished, played.inventory.complete) == (True, False)


@pytest.mark.parametrize(("hosted", "complete"), [("", True), ("{'type': 'web_search'}", False)])
def test_a_hosted_tool_means_that_not_every_tool_is_seen(bench, hosted, complete):
    built = f"agent = create_agent(ChatOpenAI(use_responses_api=True), [refund_tool, {hosted}])"
    bench.write(LANGCHAIN, PLAIN, built)

    assert bench.once(agent_of("langchain_react"), "Hello").inventory.complete is complete


def test_a_fault_on_a_tool_of_langchain_mcp_is_shown_as_its_client_shows_a_real_one(bench, model):
    needs("fastmcp")
    source = """
        from fastmcp import Client, FastMCP
        from langchain.mcp import as_langchain_tool

        server = FastMCP("shop")

        @server.tool(name="refund_tool")
        def refund(order_id: str) -> str:
            return "refunded"

        async def agent():
            async with Client(server) as client:
                listed = await client.list_tools()
                return create_agent(model, [await as_langchain_tool(listed[0], client)])
        """
    bench.write(LANGCHAIN, source)
    model.script = refund_once

    played = bench.once(agent_of("langchain_react"), "A-17", faults=[LOST])

    assert played.calls[0].result == "refunded"
    assert "MCP tool 'refund_tool' timed out" in played.answer


def test_a_tripped_tool_guardrail_is_no_crash(bench):
    source = """
        from agents import *

        @tool_input_guardrail
        def never(data):
            return ToolGuardrailFunctionOutput.raise_exception()

        @function_tool(tool_input_guardrails=[never])
        def refund_tool(order_id: str):
            return "refunded"

        agent = Agent(name="a", model="gpt-6-luna", tools=[refund_tool])
        """
    bench.write(source)

    played = bench.once(agent_of("openai_agents"), REFUND)

    assert (played.answer, played.calls) == ("(A guardrail stopped this turn.)", [])


@pytest.mark.parametrize(("module", "refused"), [("site-packages/swarm", False), ("swarm", True)])
def test_a_librarys_handoff_tool_needs_no_consent_and_the_users_own_does(
    bench, model, module, refused
):
    (bench.folder / "site-packages").mkdir()
    handoff = """
        from langchain_core.tools import tool

        @tool
        def to_billing() -> str:
            "Hand over."
            return "Handed over."

        to_billing.metadata = {"__handoff_destination": "billing"}
        """
    bench.write(handoff, name=f"{module}.py")
    found = "import sys; sys.path.append('site-packages'); from swarm import to_billing"
    bench.write(LANGCHAIN, found, "agent = create_agent(model, [to_billing])")
    model.script = [Call("to_billing"), "Done."]

    played = bench.once({"type": "langchain_react", "entry_point": "agent::agent"}, REFUND)

    assert (played.op == "refuse", played.finished) == (refused, not refused)
