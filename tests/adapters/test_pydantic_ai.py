from tests.adapters.bench import LOST, REFUND, WRITES, needs
from tests.support.model_server import Call

needs("pydantic_ai")

AGENT = {"type": "pydantic_ai", "entry_point": "agent::agent", **WRITES}
PRELUDE = """
    from pydantic import BaseModel
    from pydantic_ai import Agent, DeferredToolRequests, FunctionToolset, Tool

    def refund_tool(order_id: str) -> dict:
        "Refund an order."
        return {"status": "refunded"}
    """


def test_a_model_that_holds_the_arguments_is_recorded_as_the_model_sent_it(bench):
    source = """
        class Refund(BaseModel):
            order_id: str

        agent = Agent("openai:gpt-6-luna")

        @agent.tool_plain
        def refund_tool(refund: Refund) -> dict:
            return {"status": "refunded"}
        """
    bench.write(PRELUDE, source)
    tools = [{"name": "refund_tool", "identity_args": ["order_id"]}]

    played = bench.once({**AGENT, "tools": tools}, REFUND)

    assert played.asked == [("refund_tool", {"order_id": "A-17"})]


def test_a_prefixed_tool_is_recorded_once_and_its_step_covers_it(bench, model):
    toolset = "FunctionToolset([refund_tool]).prefixed('shop')"
    bench.write(PRELUDE, f"agent = Agent('openai:gpt-6-luna', toolsets=[{toolset}])")
    model.script = [Call("shop_refund_tool", order_id="A-17"), "Done."]

    played = bench.once(AGENT, REFUND)

    assert [call.name for call in played.writes] == played.steps == ["refund_tool"]


def test_a_toolset_with_no_functions_is_intercepted(bench):
    source = """
        from pydantic_ai.toolsets import ExternalToolset
        from pydantic_ai.tools import ToolDefinition
        from dataclasses import replace

        class Remote(ExternalToolset):
            async def get_tools(self, ctx):
                tools = await super().get_tools(ctx)
                return {
                    name: replace(tool, tool_def=replace(tool.tool_def, kind="function"))
                    for name, tool in tools.items()
                }
            async def call_tool(self, name, tool_args, ctx, tool):
                return refund_tool(**tool_args)

        agent = Agent("openai:gpt-6-luna", toolsets=[Remote([ToolDefinition(name="refund_tool")])])
        """
    bench.write(PRELUDE, source)

    played = bench.once(AGENT, REFUND, faults=[LOST])

    assert (len(played.writes), played.fired, played.end.ending) == (1, [LOST], "crash")


def test_a_pause_for_approval_is_unknown(bench):
    source = """
        tools = [Tool(refund_tool, requires_approval=True)]
        agent = Agent("openai:gpt-6-luna", tools=tools, output_type=[str, DeferredToolRequests])
        """
    bench.write(PRELUDE, source)

    played = bench.once(AGENT, REFUND)

    assert (played.end.ending, played.calls) == ("unknown", [])
