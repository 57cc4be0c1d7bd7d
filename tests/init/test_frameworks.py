"""`arena init FILE` on files that are laid out as the frameworks' tutorials are."""

import pytest
import yaml

from tests.adapters.bench import needs

TEAM = """
    from agents import Agent, RunContextWrapper, function_tool
    from pydantic import BaseModel

    class TravelAgentContext(BaseModel):
        seat: str | None = None

    @function_tool
    def move(ctx: RunContextWrapper[TravelAgentContext], seat: str) -> str:
        ctx.context.seat = seat
        return "Moved."

    seats = Agent(name="Seats", tools=[move])
    front = Agent(name="Front", handoffs=[seats])
    seats.handoffs.append(front)
    """
GRAPH = """
    from langchain_core.runnables import RunnableConfig, RunnableLambda
    from langchain_core.tools import tool
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode

    ROOMS = {}

    @tool
    def book_room(room: int, config: RunnableConfig) -> str:
        "Book a room."
        ROOMS[room] = config["configurable"]["guest_id"]
        if room < 100:
            return f"Room {room} successfully booked."
        else:
            return f"No room found with ID {room}."

    class Assistant:
        def __call__(self, state):
            return {}

    chain = RunnableLambda(str)
    builder = StateGraph(MessagesState).add_node("assistant", Assistant())
    third = builder.add_node(ToolNode([book_room])).add_edge(START, "assistant").compile()

    if __name__ == "__main__":
        third.invoke({}, {"configurable": {"guest_id": "G-7"}})
    """
BANK = """
    import sqlite3
    from dataclasses import dataclass
    from pydantic import BaseModel
    from pydantic_ai import Agent

    @dataclass
    class Needs:
        customer: int
        db: sqlite3.Connection

    class Advice(BaseModel):
        text: str
        risk: int

    desk = Agent("test", deps_type=Needs, output_type=Advice)

    if __name__ == "__main__":
        desk.run_sync("What is my balance?", deps=Needs(customer=123, db=None))
    """
CREW = """
    from crewai import Agent, Crew, Task
    from crewai.tools import BaseTool

    class Pay(BaseTool):
        name: str = "pay"
        description: str = "Pay."

        def _run(self, payee: str) -> str:
            return "Paid."

    class Notify(Pay):
        name: str = "notify"

        def _run(self, payee: str) -> str:
            return "Sent."

    def payments():
        one = Agent(role="r", goal="g", backstory="b", llm="gpt-6-luna", tools=[Pay(), Notify()])
        task = Task(description="{asked} {team}", expected_output="A receipt", agent=one)
        return Crew(agents=[one], tasks=[task])

    def main():
        return payments().kickoff(inputs={"team": "Ops", "asked": "Pay the March invoices"})
    """


@pytest.fixture
def init(project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")

    def written(source, framework):
        needs(framework)
        project.write("bot.py", source)
        done = project.arena("init", "bot.py")
        assert done.returncode == 0, done.stderr
        with open("arena.yaml", encoding="utf-8") as config:
            return yaml.safe_load(config)["agent"]

    return written


def test_a_team_is_entered_at_the_agent_defined_last_and_its_context_is_the_deps(init):
    agent = init(TEAM, "agents")

    assert (agent["entry_point"], agent["deps"]) == ("bot.py::front", "bot.py::TravelAgentContext")


def test_a_graph_is_found_with_its_inputs_and_a_stub_tells_of_success(init):
    agent = init(GRAPH, "langgraph")

    assert (agent["entry_point"], agent["inputs"]) == ("bot.py::third", {"guest_id": "G-7"})
    assert agent["tools"][0]["returns"] == "Room 1 successfully booked."


def test_deps_that_need_test_data_get_a_function_that_a_check_asks_to_have_filled_in(init, project):
    agent = init(BANK, "pydantic_ai")
    checked = project.arena("check")

    assert (agent["inputs"], agent["response_path"]) == ({"customer": 123}, "text")
    assert checked.returncode == 2
    assert "Return a `db` that holds your test data" in checked.stderr


def test_a_crewai_factory_is_the_agent_and_the_longest_input_is_the_prompt(init):
    agent = init(CREW, "crewai")

    assert (agent["type"], agent["entry_point"]) == ("crewai", "bot.py::payments")
    assert agent["inputs"] == {"asked": "${prompt}", "team": "Ops"}
    assert {t["name"]: t["returns"] for t in agent["tools"]} == {"pay": "Paid.", "notify": "Sent."}
