"""What stands in for a lasting store in a test outlives a restart. The agent's memory does not."""

import pytest

from tests.support.project import checks_in

GRAPH = """
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

PAID, JOURNAL = [], set()

def reset():
    PAID.clear(), JOURNAL.clear()

def refund(order_id: str) -> dict:
    PAID.append({"order_id": order_id})
    return {"status": "refunded"}

def step(state):
    said = [message.content for message in state["messages"] if message.type == "human"]
    if said[-1] != "Refund it":
        return {"messages": [AIMessage("Noted.")]}
    if (order := said[0].split()[-1]) not in DONE:
        JOURNAL.add(order)
        refund(order)
    return {"messages": [AIMessage(f"I have refunded {order}.")]}

graph = StateGraph(MessagesState).add_node(step).add_edge(START, "step")
run = graph.compile(checkpointer=InMemorySaver())
"""


@pytest.mark.parametrize(
    ("done", "failed"), [("str(PAID)", set()), ("JOURNAL", {"duplicate_effect"})]
)
def test_a_checkpointer_and_the_state_outlive_a_restart_and_a_journal_does_not(
    project, done, failed
):
    turns = [{"prompt": "It is A-17"}, {"prompt": "Refund it", "expected_keywords": ["A-17"]}]
    agent = {
        "type": "langchain_react",
        "state": "agent.py::PAID",
        "reset": "agent.py::reset",
        "allow_real_writes": True,
        "tools": [{"name": "refund", "entry_point": "agent.py::refund", "writes": True}],
    }
    tasks = [{"id": "t", "prompt": "Hi", "expected_keywords": ["noted"], "turns": turns}]

    source = GRAPH.replace("DONE", done)

    report = project.run(source, tasks, agent=agent, tracks=["disruption"], faults=["restart"])

    assert checks_in(report) == failed
    assert [run.verdict for run in report.track_results[0].runs] == ["fail" if failed else "pass"]
    assert any("checkpointer is in memory" in notice for notice in report.notices)
