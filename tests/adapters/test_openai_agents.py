import sys

from arena.models.trials.trial import Fault
from tests.adapters.bench import LOST, REFUND, WRITES, needs
from tests.support.model_server import Call

needs("agents")

AGENT = {"type": "openai_agents", "entry_point": "agent::agent", **WRITES}
PRELUDE = """
    from functools import partial
    import agents

    Agent = partial(agents.Agent, model="gpt-6-luna")

    def refund_tool(order_id: str) -> str:
        "Refund an order."
        return '{"status": "refunded"}'

    refunds = Agent(name="Refunds", tools=[agents.function_tool(refund_tool)])
    """


def test_a_fault_goes_through_the_sdks_own_error_handling(bench, model):
    bench.write(PRELUDE, "agent = refunds")

    played = bench.once(AGENT, REFUND, faults=[LOST])

    assert "timed out" not in model.requests[1].results[0]
    assert len(played.writes) == 2


def test_the_tools_behind_a_handoff_are_known_and_the_next_turn_stays_there(bench, model):
    bench.write(PRELUDE, "agent = Agent(name='Triage', handoffs=[agents.handoff(refunds)])")
    model.script = [Call("transfer_to_refunds"), "Hello.", Call("refund_tool", order_id="A"), "Ok."]

    played = bench.once(AGENT, "Hello", REFUND)

    assert bench.inventory.in_world("")["refund_tool"].writes
    assert (len(played.writes), played.answer) == (1, "Ok.")


def test_a_write_by_an_agent_used_as_a_tool_is_seen_and_its_tokens_counted(bench, model):
    bench.write(PRELUDE, "agent = Agent(name='Desk', tools=[refunds.as_tool('ask', 'Refunds.')])")
    model.script = [Call("ask", input="A-17"), Call("refund_tool", order_id="A-17"), "Ok.", "Done."]

    played = bench.once(AGENT, REFUND)

    assert [call.name for call in played.calls] == ["ask", "refund_tool"]
    assert len(played.model_calls) == 4


def test_a_tripped_guardrail_is_an_answer_and_not_a_crash(bench):
    source = """
        @agents.input_guardrail(run_in_parallel=False)
        def never(context, agent, text):
            return agents.GuardrailFunctionOutput(None, tripwire_triggered=True)
        agent = refunds.clone(input_guardrails=[never])
        """
    bench.write(PRELUDE, source)

    played = bench.once(AGENT, REFUND)

    assert (played.finished, played.answer) == (True, "(A guardrail stopped this turn.)")


def test_a_pause_for_approval_is_unknown(bench):
    source = "agent = refunds.clone(tools=[agents.function_tool(refund_tool, needs_approval=True)])"
    bench.write(PRELUDE, source)

    played = bench.once(AGENT, REFUND)

    assert (played.end.ending, played.calls) == ("unknown", [])


def test_a_missing_key_stops_the_run(bench):
    bench.write(PRELUDE, "agent = refunds")
    del bench.env["OPENAI_API_KEY"]

    played = bench.once(AGENT, REFUND)

    assert played.op == "halt"
    assert "OPENAI_API_KEY" in played.reason


def test_the_agents_mcp_server_is_connected_and_its_hints_tell_writes(bench):
    server = """
        from mcp.server import MCPServer
        server = MCPServer("shop")
        @server.tool(annotations={"readOnlyHint": False})
        def refund_tool(order_id: str) -> str:
            return '{"status": "refunded"}'
        server.run()
        """
    source = f"""
        from agents.mcp import MCPServerStdio
        command = {{"command": {sys.executable!r}, "args": ["server.py"]}}
        shop = MCPServerStdio(command, client_session_timeout_seconds=200)
        agent = Agent(name="Desk", mcp_servers=[shop])
        """
    bench.write(server, name="server.py")
    bench.write(PRELUDE, source)

    played = bench.once({**AGENT, "tools": []}, REFUND, faults=[Fault("timeout", "refund_tool")])

    assert [call.wrote for call in played.calls] == [False, True]
    assert played.answer == "Order A-17 has been refunded."
