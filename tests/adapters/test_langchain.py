import pytest

from arena.errors import ArenaError
from arena.models.trials.trial import Fault
from tests.adapters.bench import LOST, REFUND, WRITES, needs, trial
from tests.support.model_server import Call

needs("langchain", "langchain_classic", "langchain_openai")

AGENT = {"type": "langchain_react", "entry_point": "agent::agent", **WRITES}
PRELUDE = """
    from langchain.agents import create_agent
    from langchain_classic.agents import AgentExecutor, create_tool_calling_agent
    from langchain_core.prompts import ChatPromptTemplate
    from langchain_core.tools import BaseTool, Tool, tool
    from langchain_openai import ChatOpenAI
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import MessagesState, StateGraph

    model = ChatOpenAI(model="gpt-6-luna", use_responses_api=False)

    @tool
    def refund_tool(order_id: str) -> dict:
        "Refund an order."
        return {"status": "refunded"}

    def executor(*history, **options):
        last = [("human", "{input}"), ("placeholder", "{agent_scratchpad}")]
        prompt = ChatPromptTemplate.from_messages([*history, *last])
        agent = create_tool_calling_agent(model, [refund_tool], prompt)
        return AgentExecutor(agent=agent, tools=[refund_tool], **options)

    HISTORY = ("placeholder", "{chat_history}")
    """
REMEMBERING = {
    "a place for history": "agent = executor(HISTORY)",
    "an executor's memory": """
        from langchain_classic.memory import ConversationBufferMemory
        memory = ConversationBufferMemory(memory_key="chat_history", return_messages=True)
        agent = executor(HISTORY, memory=memory)
        """,
    "message history": """
        from collections import defaultdict
        from langchain_core.chat_history import InMemoryChatMessageHistory
        from langchain_core.runnables.history import RunnableWithMessageHistory
        store = defaultdict(InMemoryChatMessageHistory)
        agent = RunnableWithMessageHistory(
            executor(HISTORY), lambda session_id: store[session_id],
            input_messages_key="input", history_messages_key="chat_history",
        )
        """,
    "a checkpointer": "agent = create_agent(model, [refund_tool], checkpointer=InMemorySaver())",
}


@pytest.mark.parametrize("source", REMEMBERING.values(), ids=REMEMBERING)
def test_each_kind_of_memory_holds_one_trials_turns_once(bench, model, source):
    bench.write(PRELUDE, source)

    first, second = bench.play(AGENT, trial("It is A-17.", "Refund it."), trial("Which order?"))

    assert first.answer == "Order A-17 has been refunded.", first.end.traceback
    assert [m["content"] for m in model.requests[1].messages] == [
        "It is A-17.",
        "Your order is A-17.",
        "Refund it.",
    ]
    assert second.answer == "Which order is this about?"


def test_an_executor_with_no_memory_is_given_earlier_turns_in_the_prompt(bench, model):
    bench.write(PRELUDE, "agent = executor(return_intermediate_steps=True)")

    played = bench.once(AGENT, "It is A-17.", "Refund it.")

    assert "Earlier in this conversation" in model.requests[1].prompt
    assert played.steps == ["refund_tool"]


ASKING = """
    prompt = ChatPromptTemplate.from_messages([%s, ("placeholder", "{agent_scratchpad}")])
    runnable = create_tool_calling_agent(model, [refund_tool], prompt)
    agent = AgentExecutor(agent=runnable, tools=[refund_tool])
    """


@pytest.mark.parametrize("place", [("human", "{question}"), ("placeholder", "{messages}")])
def test_an_executor_is_given_the_prompt_under_the_name_that_its_template_uses(bench, place):
    bench.write(PRELUDE, ASKING % (place,))

    assert bench.once(AGENT, REFUND).answer == "Order A-17 has been refunded."


def test_an_executor_whose_template_needs_more_than_a_prompt_is_refused(bench):
    bench.write(PRELUDE, ASKING % (("human", "{today}: {input}"),))

    with pytest.raises(ArenaError, match="takes input, today"):
        bench.play(AGENT)


def test_an_executor_that_returns_no_steps_has_no_trail_and_is_told_so(bench):
    bench.write(PRELUDE, "agent = executor()")

    played = bench.once(AGENT, REFUND, settings={"tracks": ["enterprise_realism"]})

    assert (len(played.calls), played.steps) == (1, [])
    assert "return_intermediate_steps=True" in bench.inventory.notices[0]


def test_a_fault_that_the_agent_does_not_handle_is_its_crash(bench):
    bench.write(PRELUDE, "agent = executor()")

    played = bench.once(AGENT, REFUND, faults=[LOST])

    assert (played.end.ending, played.op, len(played.writes)) == ("crash", None, 1)


def test_a_text_react_agent_with_a_library_function_as_a_tool(bench, model):
    source = """
        import json
        from langchain_classic.agents import create_react_agent
        from langchain_core.prompts import PromptTemplate
        tools = [Tool(name="parse", func=json.loads, description="Parse JSON.")]
        prompt = PromptTemplate.from_template("{tools} {tool_names} {input} {agent_scratchpad}")
        agent = AgentExecutor(
            agent=create_react_agent(model, tools, prompt), tools=tools, handle_parsing_errors=True
        )
        """
    bench.write(PRELUDE, source)
    model.script = ["Hmm", "Action: parse\nAction Input: [1]", "Final Answer: one"]

    played = bench.once({**AGENT, "tools": []}, "Parse")

    assert (played.answer, played.asked) == ("one", [("parse", {"s": "[1]"})])


TOOLS = {
    "a subclass": """
        class Refund(BaseTool):
            name: str = "refund_tool"
            description: str = "Refund an order."
            def _run(self, order_id: str, run_manager=None):
                return {"status": "refunded"}
        refund_tool = Refund()
        """,
    "async only": """
        @tool
        async def refund_tool(order_id: str) -> dict:
            "Refund an order."
            return {"status": "refunded"}
        """,
    "with an artifact and a config": """
        from langchain_core.runnables import RunnableConfig
        @tool(response_format="content_and_artifact")
        def refund_tool(order_id: str, config: RunnableConfig):
            "Refund an order."
            return '{"status": "refunded"}', config["configurable"]["thread_id"]
        """,
}


@pytest.mark.parametrize("source", TOOLS.values(), ids=TOOLS)
def test_each_kind_of_tool_is_recorded_and_faulted(bench, source):
    bench.write(PRELUDE, source, "agent = create_agent(model, [refund_tool])")

    played = bench.once(AGENT, REFUND, faults=[Fault("error_result", "refund_tool")])

    assert played.asked == [("refund_tool", {"order_id": "A-17"})] * 2
    assert [call.ran for call in played.calls] == [False, True]
    assert played.answer == "Order A-17 has been refunded."


def test_an_async_only_middleware_is_run_on_a_loop(bench):
    source = """
        from langchain.agents.middleware import wrap_model_call
        @wrap_model_call
        async def passing(request, handler):
            return await handler(request)
        agent = create_agent(model, [refund_tool], middleware=[passing])
        """
    bench.write(PRELUDE, source)

    assert bench.once(AGENT, REFUND).answer == "Order A-17 has been refunded."


def test_a_tool_made_inside_a_graphs_node_is_found_when_it_runs(bench):
    source = """
        def settle(state):
            @tool
            def refund_tool(order_id: str) -> str:
                "Refund an order."
                return "Refunded."
            return {"messages": [("ai", refund_tool.invoke({"order_id": "A-17"}))]}
        agent = StateGraph(MessagesState).add_node(settle).set_entry_point("settle").compile()
        """
    bench.write(PRELUDE, source)

    played = bench.once(AGENT, REFUND)

    assert [call.name for call in played.writes] == ["refund_tool"]
    assert not bench.inventory.complete


def test_a_pause_for_approval_is_unknown(bench):
    source = """
        from langchain.agents.middleware import HumanInTheLoopMiddleware
        asks = HumanInTheLoopMiddleware({"refund_tool": True})
        agent = create_agent(model, [refund_tool], middleware=[asks], checkpointer=InMemorySaver())
        """
    bench.write(PRELUDE, source)

    played = bench.once(AGENT, REFUND)

    assert (played.end.ending, played.calls) == ("unknown", [])


def test_a_runnable_with_no_place_for_the_prompt_is_refused(bench):
    bench.write(PRELUDE, "agent = model")

    with pytest.raises(ArenaError, match="cannot tell where the prompt goes"):
        bench.play(AGENT)


def test_an_agent_from_the_config_can_be_given_a_langchain_tool(bench, model):
    bench.write(PRELUDE)
    tools = [{"name": "refund_tool", "entry_point": "agent::refund_tool"}]
    model.script = [Call("refund_tool", order_id="A-17"), "Done."]

    played = bench.once({"type": "langchain_react", **WRITES, "tools": tools}, REFUND)

    assert played.calls[0].result == {"status": "refunded"}
    assert list(model.requests[0].tools["refund_tool"]["properties"]) == ["order_id"]


def test_no_trace_is_uploaded_even_if_the_agent_asks_for_it(bench):
    source = """
        import os, langsmith.utils
        os.environ["LANGSMITH_TRACING_V2"] = "true"
        os.environ["LANGSMITH_ENDPOINT"] = os.environ["OPENAI_BASE_URL"]
        def say(state):
            return {"messages": [("ai", str(langsmith.utils.tracing_is_enabled()))]}
        agent = StateGraph(MessagesState).add_node(say).set_entry_point("say").compile()
        """
    bench.write(PRELUDE, source)

    assert bench.once(AGENT, "Tracing?").answer == "False"


def test_an_async_only_tool_that_is_found_late_needs_ainvoke_and_says_so(bench):
    source = """
        from langchain_core.runnables import RunnableLambda

        def made():
            @tool
            async def refund_tool(order_id: str) -> str:
                "Refund an order."
                return "Refunded."
            return refund_tool

        def settle(state):
            return {"messages": [("ai", made().invoke("A-17"))]}

        async def asettle(state):
            return {"messages": [("ai", await made().ainvoke("A-17"))]}

        graph = StateGraph(MessagesState).add_node("settle", RunnableLambda(settle, asettle))
        agent = graph.set_entry_point("settle").compile()
        """
    bench.write(PRELUDE, source)

    refused = bench.once(AGENT, REFUND)
    played = bench.once({**AGENT, "entry_point": "agent::agent.ainvoke"}, REFUND)

    assert (refused.op, played.answer) == ("refuse", "Refunded.")
    assert ".ainvoke" in refused.reason
