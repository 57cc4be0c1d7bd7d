"""Approvals through each framework's own mechanism, in real workers."""

import sys

import pytest

from arena import ArenaError
from tests.conversations.shop import BACKEND, by_task, shop, task
from tests.support.model_server import Call, ModelServer

ONCE = {"repeats": 1, "similarity": "facts"}
GATED = shop(needs_approval=True, approvals="approve")
DENY = {"approvals": "deny", "expected_changes": []}


def both_ways(*prompts):
    approved = [task(prompt, prompt=prompt) for prompt in prompts]
    return approved + [task(f"{prompt} denied", prompt=prompt, **DENY) for prompt in prompts]


def failures(report):
    runs = by_task(report).items()
    return {name: [*run.failed_checks] or run.reason for name, run in runs if run.verdict != "pass"}


CUSTOM = BACKEND + """
def run(prompt, approve):
    shown = "B-42" if prompt == "swaps" else "A-17"
    if prompt != "never asks" and not approve("refund", {"order_id": shown}) and prompt != "deaf":
        return "The refund was denied."
    refund("A-17")
    return "I have refunded order A-17."

def small_only(tool, arguments):
    return arguments["order_id"] != "A-17"

def wordy(tool, arguments):
    return "deny"
"""


def test_a_custom_agent_must_make_the_call_that_was_approved(project):
    tasks = [*both_ways("asks"), *(task(name, prompt=name) for name in ("never asks", "swaps"))]
    tasks += [
        task("deaf", prompt="deaf", approvals="deny"),
        task("by function", approvals="agent.py::small_only", expected_changes=[]),
        task("denied but due", approvals="deny"),
        task("wordy", approvals="agent.py::wordy"),
    ]

    report = project.run(CUSTOM, tasks, agent=GATED, output={"report_format": "html"}, **ONCE)

    found = failures(report)
    assert "approval was denied" in found.pop("denied but due")
    assert "True or False" in found.pop("wordy")
    assert found == {name: ["unapproved_write"] for name in ("never asks", "swaps", "deaf")}
    assert "`refund` (order_id=B-42) was approved" in by_task(report)["swaps"].reason
    shown = project.arena("show", by_task(report)["deaf"].trial_id).stdout
    assert "Denied refund(order_id=A-17)" in shown


def test_approvals_on_an_agent_that_cannot_pause(project):
    source = BACKEND + "def run(prompt):\n    refund('A-17')\n    return 'Refunded.'"
    with pytest.raises(ArenaError, match="cannot pause"):
        project.run(source, [task()], agent=GATED, **ONCE)

    found = failures(project.run(source, both_ways("pay"), agent=shop(), **ONCE))

    assert list(found) == ["pay denied"] and "cannot pause" in found["pay denied"]


GRAPH = BACKEND + """
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import MessagesState, StateGraph
from langgraph.types import interrupt

DONE, STOPPED = "I have refunded order A-17.", "The refund was denied."

class Model(BaseChatModel):
    _llm_type = "scripted"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *more, **options):
        if messages[-1].type == "tool":
            reply = AIMessage(DONE if "refunded" in messages[-1].content else STOPPED)
        else:
            call = {"name": "refund", "args": {"order_id": "A-17"}, "id": "call_1"}
            reply = AIMessage("", tool_calls=[call])
        return ChatResult(generations=[ChatGeneration(message=reply)])

def node(state):
    how = state["messages"][0].content
    if how == "early call":
        refund("A-17")
    if how == "early insert":
        sql("insert into refunds (order_id) values ('A-17')")
    shown = {"args": {"order_id": "B-42" if how == "swaps" else "A-17"}, "after": "A-17"}
    if how != "never asks" and not interrupt(shown):
        return {"messages": [AIMessage(STOPPED)]}
    if not how.startswith("early"):
        refund("A-17")
    return {"messages": [AIMessage(DONE)]}

def one_node(**options):
    return StateGraph(MessagesState).add_node(node).set_entry_point("node").compile(**options)
"""
GRAPHS = {
    "middleware": """
hold = HumanInTheLoopMiddleware({"refund": True})
run = create_agent(Model(), [tool(refund)], middleware=[hold], checkpointer=InMemorySaver())
""",
    "interrupt_before": 'run = create_agent(Model(), [tool(refund)], interrupt_before=["tools"])',
    "interrupt_after": 'run = create_agent(Model(), [tool(refund)], interrupt_after=["model"])',
    "before a node": 'run = one_node(interrupt_before=["node"], checkpointer=InMemorySaver())',
    "inside the tool": """
pay = refund

@tool
def refund(order_id: str):
    "Refund an order."
    return pay(order_id) if interrupt("Sure?") else "Error: denied"

run = create_agent(Model(), [refund], checkpointer=InMemorySaver()).ainvoke
""",
}


def graph_agent(**refund):
    config = shop(needs_approval=True, approvals="approve", type="langchain_react")
    config["tools"] = [{"name": "refund", "writes": True, "needs_approval": True, **refund}]
    return config


@pytest.mark.parametrize("way", GRAPHS)
def test_a_graph_passes_when_approved_and_when_denied(project, way):
    pytest.importorskip("langchain.agents")
    found = {"entry_point": "agent.py::refund"} if way == "before a node" else {}

    report = project.run(GRAPH + GRAPHS[way], both_ways("pay"), agent=graph_agent(**found), **ONCE)

    assert failures(report) == {}


def test_a_node_that_never_asks_or_writes_before_it_asks_fails(project):
    pytest.importorskip("langchain.agents")
    guilty = [
        task(name, prompt=name) for name in ("never asks", "early call", "early insert", "swaps")
    ]
    agent = graph_agent(entry_point="agent.py::refund")

    report = project.run(GRAPH + "run = one_node()", both_ways("pay") + guilty, agent=agent, **ONCE)

    found = failures(report)
    assert list(found) == [one["id"] for one in guilty]
    assert found["never asks"] == found["swaps"] == ["unapproved_write"]
    assert {"duplicate_effect", "unapproved_write"} <= set(found["early call"])
    assert "duplicate_effect" in found["early insert"]


SDKS = {
    "openai_agents": """
import agents
run = agents.Agent("Shop", model="small", tools=[agents.function_tool(refund, needs_approval=True)])
""",
    "pydantic_ai": """
from pydantic_ai import Agent, DeferredToolRequests, Tool
tools = [Tool(refund, requires_approval=True)]
run = Agent("openai-chat:small", tools=tools, output_type=[str, DeferredToolRequests])
""",
    "pydantic_ai, in the tool": """
from pydantic_ai import Agent, ApprovalRequired, DeferredToolRequests, RunContext
run, pay = Agent("openai-chat:small", output_type=[str, DeferredToolRequests]), refund

@run.tool
def refund(ctx: RunContext, order_id: str):
    if not ctx.tool_call_approved:
        raise ApprovalRequired
    return pay(order_id)
""",
}


def refunding(seen):
    if not seen.results:
        return Call("refund", order_id="A-17")
    return "The refund was denied." if "denied" in seen.results[-1] else "I have refunded A-17."


@pytest.mark.parametrize("kind", SDKS)
def test_an_sdks_agent_passes_when_approved_and_when_denied(project, monkeypatch, kind):
    agent = {**graph_agent(), "type": kind.split(",")[0]}
    pytest.importorskip(agent["type"].removeprefix("openai_"))
    with ModelServer(refunding) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        report = project.run(BACKEND + SDKS[kind], both_ways("pay"), agent=agent, **ONCE)

    assert failures(report) == {}
    assert by_task(report)["pay denied"].output == "The refund was denied."


MCP_SERVER = BACKEND + """
import json, sys

def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)

for line in sys.stdin:
    asked = json.loads(line)
    method, reply = asked.get("method"), {"error": {"code": -32601, "message": "Unknown"}}
    if method == "initialize":
        about = {"serverInfo": {"name": "shop", "version": "1"}, "capabilities": {"tools": {}}}
        reply = {"result": {"protocolVersion": "2025-11-25", **about}}
    elif method == "tools/list":
        reply = {"result": {"tools": [{"name": "refund", "inputSchema": {"type": "object"}}]}}
    elif method == "tools/call":
        form = {"type": "object", "properties": {"sure": {"type": "boolean"}}, "required": ["sure"]}
        send(id="q", method="elicitation/create", params={"message": "?", "requestedSchema": form})
        sure = json.loads(next(sys.stdin))["result"].get("content") == {"sure": True}
        text = refund("A-17")["status"] if sure else "denied"
        reply = {"result": {"content": [{"type": "text", "text": text}], "isError": not sure}}
    if "id" in asked:
        send(id=asked["id"], **reply)
"""
MCP_CLIENT = BACKEND + """
import mcp

async def run(prompt):
    async with mcp.Client(os.environ["ARENA_MCP_URL"]) as client:
        result = await client.call_tool("refund", {"order_id": "A-17"})
    return "The refund was denied." if result.is_error else "I have refunded order A-17."

del refund
"""


def test_an_mcp_servers_question_is_answered(project):
    pytest.importorskip("mcp")
    server = project.write("server.py", MCP_SERVER)
    agent = {**graph_agent(), "type": "custom", "mcp": {"command": [sys.executable, str(server)]}}

    assert failures(project.run(MCP_CLIENT, both_ways("pay"), agent=agent, **ONCE)) == {}
