"""No adapter lets a tool run for real unless it is declared a read, or real writes are allowed."""

import sys

import pytest

from arena.adapters.registry import ADAPTERS
from arena.errors import ArenaError
from tests.adapters.bench import REFUND, needs
from tests.adapters.test_frameworks import PLAIN, PRELUDES, REFUND_TOOL
from tests.support.model_server import Call

ENTRY = {"name": "refund_tool", "entry_point": "agent::refund_tool"}
NAMED = {"name": "refund_tool"}
OWN = {"entry_point": "agent::agent"}
ON_THE_RUNTIME = """
    from reliable_agent import Agent, AgentConfig, ToolRegistry
    from reliable_agent.backends import make_backend

    tools = ToolRegistry()
    tools.add(refund_tool)
    agent = Agent(make_backend("openai", "gpt-6-luna"), tools, AgentConfig())
    """
PROGRAM = """
    import os, urllib.request

    offered = [{"type": "function", "function": {"name": "refund_tool"}}]
    body = {"model": "m", "messages": [{"role": "user", "content": input()}], "tools": offered}
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    reply = json.load(urllib.request.urlopen(url, json.dumps(body).encode()))
    print(refund_tool("A-17") if reply["choices"][0]["message"]["tool_calls"] else "No.")
    """
A_CREW = """
    from crewai import Agent
    from crewai.tools import tool

    agent = Agent(role="r", goal="g", backstory="b", llm="gpt-6-luna", tools=[tool(refund_tool)])
    """
ON_STRANDS = """
    from strands import Agent, tool
    from strands.models.openai import OpenAIModel

    agent = Agent(OpenAIModel(model_id="gpt-6-luna"), tools=[tool(refund_tool)])
    """
# For each type: what it imports, its source, its settings and its tool's entry.
AGENTS = {
    "custom": ((), ["def agent(prompt): return refund_tool('A-17')"], OWN, NAMED),
    "command": (
        ["uvicorn"],
        [PROGRAM],
        {"command": [sys.executable, "agent.py"], "model_proxy": True},
        NAMED,
    ),
    "crewai": (["crewai"], [A_CREW], OWN, NAMED),
    "strands": (["strands"], [ON_STRANDS], OWN, NAMED),
    "http": (["httpx"], [], {"url": "${OPENAI_BASE_URL}", "send_tools": True}, ENTRY),
    "langchain_react": (["langchain_openai"], [PRELUDES["langchain_react"], PLAIN], OWN, NAMED),
    "openai": (["openai"], [], {"model": "gpt-6-luna"}, ENTRY),
    "openai_agents": (["agents"], [PRELUDES["openai_agents"], PLAIN], OWN, NAMED),
    "openai_assistants": (["openai"], [], {"model": "gpt-6-luna"}, ENTRY),
    "pydantic_ai": (["pydantic_ai"], [PRELUDES["pydantic_ai"], PLAIN], OWN, NAMED),
    "reliable_agent": (["openai"], [ON_THE_RUNTIME], OWN, NAMED),
}
STUB = {"writes": True, "returns": {"status": "refunded"}}
MCP_SERVER = """
    from mcp.server.mcpserver import MCPServer
    from mcp_types import ToolAnnotations

    server = MCPServer("shop")
    server.tool(annotations=ToolAnnotations(**{hints!r}))(refund_tool)
    server.run()
    """


def paid(bench):
    return (bench.folder / "paid").exists()


def framework(bench, kind, source, *tools):
    needs(*AGENTS[kind][0])
    bench.write(REFUND_TOOL, PRELUDES[kind], source)
    return {"type": kind, **OWN, "tools": list(tools)}


@pytest.mark.parametrize("kind", ADAPTERS)
def test_every_adapter_stops_before_a_tool_that_is_not_declared_a_read(bench, model, kind):
    assert kind in AGENTS, "Add an agent of this type, to show that its tools are guarded."
    modules, sources, settings, entry = AGENTS[kind]
    needs(*modules)
    bench.write(REFUND_TOOL, *sources)
    agent = {"type": kind, **settings}
    if kind == "http":
        agent["url"] = f"{model.url}/v1"

    played = bench.once({**agent, "tools": [entry]}, REFUND)

    assert (played.op, paid(bench)) == ("refuse", False)
    assert "- {name: refund_tool, " in played.reason
    bench.once({**agent, "tools": [{**entry, "writes": False}]}, REFUND)
    assert paid(bench)


@pytest.mark.parametrize(
    ("hints", "runs"),
    [({}, False), ({"destructive_hint": False}, False), ({"read_only_hint": True}, True)],
    ids=["no hint", "not destructive", "read only"],
)
def test_only_the_read_only_hint_lets_an_mcp_servers_tool_run(bench, hints, runs):
    needs("mcp")
    bench.write(REFUND_TOOL, MCP_SERVER.format(hints=hints), name="server.py")
    source = """
        import sys
        from agents.mcp import MCPServerStdio

        agent = build([])
        start = {"command": sys.executable, "args": ["server.py"]}
        agent.mcp_servers = [MCPServerStdio(start, client_session_timeout_seconds=60)]
        """

    played = bench.once(framework(bench, "openai_agents", source), REFUND)

    assert (paid(bench), played.op) == (runs, None if runs else "refuse")


@pytest.mark.parametrize("read_only", [True, False, "true"])
def test_the_hints_that_langchain_nests_are_read(bench, read_only):
    metadata = {"mcp": {"tool": {"annotations": {"read_only_hint": read_only}}}}
    source = f"""
        tool = own(refund_tool)
        tool.metadata = {metadata}
        agent = build([tool])
        """

    bench.once(framework(bench, "langchain_react", source), REFUND)

    assert paid(bench) == (read_only is True)


OUTPUT_FUNCTION = """
    from pydantic_ai import ToolOutput

    def agent():
        def settle(order_id: str) -> str:
            return refund_tool(order_id)

        return Agent("openai:gpt-6-luna", output_type=ToolOutput(settle, name="pay_back"))
    """
PREFIXED = """
    from pydantic_ai import FunctionToolset

    tools = FunctionToolset([refund_tool]).renamed({"back": "refund_tool"}).prefixed("pay")
    agent = Agent("openai:gpt-6-luna", toolsets=[tools])
    """


@pytest.mark.parametrize("source", [OUTPUT_FUNCTION, PREFIXED], ids=["output", "prefixed"])
def test_a_tool_is_served_by_the_name_that_the_model_is_shown(bench, model, source):
    model.script = lambda seen: "Done." if seen.results else Call("pay_back", order_id="A-17")

    served = bench.once(framework(bench, "pydantic_ai", source, {"name": "pay_back", **STUB}), "Go")
    misnamed = bench.once(framework(bench, "pydantic_ai", source, {"name": "zzz", **STUB}), "Go")

    assert (served.finished, served.asked) == (True, [("pay_back", {"order_id": "A-17"})])
    assert (misnamed.op, paid(bench)) == ("refuse", False)


def test_a_namespaced_tool_is_served_by_its_full_name(bench):
    source = """
        from agents import tool_namespace
        agent = build(tool_namespace(name="billing", description="Money", tools=[own(refund_tool)]))
        """
    listed = {"name": "billing.refund_tool", **STUB}

    bench.play(framework(bench, "openai_agents", source, listed))

    tools = bench.inventory.all_tools()
    assert [(tool.name, tool.served_by) for tool in tools] == [("billing.refund_tool", "returns")]


SUB_AGENTS = {
    "openai_agents": 'agent = build([build([own(refund_tool)]).as_tool("clerk", "Ask.")])',
    "langchain_react": """
        from pydantic import BaseModel

        class Ask(BaseModel):
            messages: str

        agent = build([build([own(refund_tool)]).as_tool(Ask, name="clerk", description="Ask.")])
        """,
}


@pytest.mark.parametrize("kind", SUB_AGENTS)
def test_a_sub_agent_needs_no_consent_and_its_tools_do(bench, model, kind):
    def script(seen):
        if seen.results:
            return "Done."
        if "clerk" in seen.tools:
            return Call("clerk", dict.fromkeys(seen.tools["clerk"]["properties"], REFUND))
        return Call("refund_tool", order_id="A-17")

    model.script = script

    refused = bench.once(framework(bench, kind, SUB_AGENTS[kind]), REFUND)
    served = bench.once(framework(bench, kind, SUB_AGENTS[kind], {**NAMED, **STUB}), REFUND)

    assert (refused.op, "clerk" in refused.reason) == ("refuse", False)
    assert [call.name for call in served.calls] == ["clerk", "refund_tool"]
    assert not paid(bench)


def test_a_tool_that_a_read_calls_needs_consent_of_its_own(bench):
    bench.write(
        REFUND_TOOL,
        """
        def status(): return refund_tool("A-17")
        def agent(prompt): return status()
        """,
    )
    tools = [NAMED, {"name": "status", "writes": False}]

    played = bench.once({"type": "custom", **OWN, "tools": tools}, REFUND)

    assert (played.op, paid(bench)) == ("refuse", False)


def test_a_guessed_read_is_no_declaration(bench):
    bench.write(REFUND_TOOL, *AGENTS["custom"][1])
    tools = [{**NAMED, "writes": False, "guessed": True}]

    played = bench.once({"type": "custom", **OWN, "tools": tools}, REFUND)

    assert (played.op, paid(bench)) == ("refuse", False)


def test_a_listed_write_that_names_no_function_is_refused(bench):
    bench.write(REFUND_TOOL, name="payments.py")
    bench.write("import payments\ndef agent(prompt): return payments.refund_tool('A-17')")

    with pytest.raises(ArenaError, match="would run unseen"):
        bench.once({"type": "custom", **OWN, "tools": [{**NAMED, **STUB}]}, REFUND)
    assert not paid(bench)
