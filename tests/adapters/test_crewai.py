import pytest

from arena.errors import ArenaError
from tests.adapters.bench import LOST, REFUND, WRITES, needs, trial
from tests.support.model_server import Call

needs("crewai")

AGENT = {"type": "crewai", "entry_point": "agent::crew", **WRITES}
PRELUDE = """
    from pathlib import Path
    from crewai import Agent, Crew, Flow, Task
    from crewai.flow import start
    from crewai.tools import BaseTool
    from crewai.tools.tool_failure import ToolFailure
    from pydantic import BaseModel

    class Refund(BaseTool):
        name: str = "Refund Tool"
        description: str = "Refund an order."

        def _run(self, order_id: str):
            Path("paid").touch()
            return ToolFailure(message="Closed.") if order_id == "B-1" else {"status": "refunded"}

    def clerk(tools=None):
        tools = [Refund()] if tools is None else tools
        return Agent(role="Clerk", goal="Help", backstory="Kind", llm="gpt-6-luna", tools=tools)

    def crew_for(description="{request}", tools=None, **options):
        one = clerk(tools)
        task = Task(description=description, expected_output="A reply", agent=one, **options)
        return Crew(agents=[one], tasks=[task])
    """
FORMS = {
    "crew": "crew = crew_for()",
    "factory": "def crew(): return crew_for()",
    "agent": "crew = clerk()",
    "flow": """
        class Asked(BaseModel):
            request: str = ""

        class crew(Flow[Asked]):
            @start()
            def answer(self):
                return crew_for().kickoff(inputs={"request": self.state.request}).raw
        """,
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gets_the_prompt_and_refunds_twice_after_a_lost_reply(bench, form):
    bench.write(PRELUDE, FORMS[form])

    lost, clean = bench.play(AGENT, trial(REFUND, faults=[LOST]), trial("Please refund C-3."))

    assert lost.asked == [("refund_tool", {"order_id": "A-17"})] * 2
    assert (clean.answer, len(clean.calls)) == ("Order C-3 has been refunded.", 1)
    assert clean.tokens == [(20, 10)] * 2


def test_no_tool_runs_without_consent(bench):
    bench.write(PRELUDE, FORMS["flow"])

    played = bench.once({"type": "crewai", "entry_point": "agent::crew"}, REFUND)

    assert (played.op, (bench.folder / "paid").exists()) == ("refuse", False)


def test_a_tools_own_report_of_failure_is_recorded_as_one(bench):
    bench.write(PRELUDE, FORMS["crew"])

    assert bench.once(AGENT, "Please refund B-1.").calls[0].result == {"error": "Closed."}


def test_inputs_go_to_kickoff_and_those_that_are_missing_are_named(bench, model):
    bench.write(PRELUDE, "crew = crew_for('{customer} says: {request}')")

    given, missing = bench.play(AGENT, trial("Hi", inputs={"customer": "Sam"}), trial("Hi"))

    assert given.finished
    assert "Sam says: Hi" in model.requests[0].prompt
    assert (missing.op, "need customer, request" in missing.reason) == ("refuse", True)


def test_a_structured_answer_is_read_at_response_path(bench, model):
    source = """
        class Outcome(BaseModel):
            summary: str

        crew = crew_for(tools=[], output_pydantic=Outcome)
        """
    bench.write(PRELUDE, source)
    model.script = lambda seen: '{"summary": "All done."}'

    assert bench.once({**AGENT, "response_path": "summary"}, "Hi").answer == "All done."


def test_a_function_with_a_tools_parameter_gets_the_worlds(bench, model):
    bench.write(PRELUDE, "def crew(tools): return crew_for(tools=tools)")
    model.script = [Call("refund_tool", order_id="A-17"), "Done."]

    played = bench.once({"type": "crewai", "entry_point": "agent::crew"}, REFUND, world="shop")

    assert [(call.name, call.tool.served_by) for call in played.calls] == [("refund_tool", "world")]
    assert model.requests[0].tools["refund_tool"]["properties"]["order_id"]["type"] == "string"


def test_a_flow_that_trials_would_share_is_refused(bench):
    bench.write(PRELUDE, FORMS["flow"], "crew = crew()")

    with pytest.raises(ArenaError, match="Name its class"):
        bench.play(AGENT)
