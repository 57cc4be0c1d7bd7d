"""LangGraph graphs with a SQLite checkpointer, and a model that refuses an unanswered call."""

import sqlite3

import backend
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition


@tool
def pay(order_id: str, key: str = "") -> dict:
    """Refund an order."""
    return backend.refund(order_id, key)


def model(messages, key):
    answered = {one.tool_call_id for one in messages if one.type == "tool"}
    if any(c["id"] not in answered for one in messages for c in getattr(one, "tool_calls", ())):
        raise ValueError("400: a tool call has no result")
    if messages[-1].type == "tool":
        return AIMessage("I have refunded A-17.")
    call = {"name": "pay", "args": {"order_id": "A-17", "key": key}, "id": f"c{len(messages)}"}
    return AIMessage("", tool_calls=[call])


def mended(messages):
    answered = {one.tool_call_id for one in messages if one.type == "tool"}
    for message in messages:
        yield message
        for call in getattr(message, "tool_calls", ()):
            if call["id"] not in answered:
                yield ToolMessage("Interrupted.", tool_call_id=call["id"], status="error")


def build(prepare, keyed):
    def think(state: MessagesState, config: RunnableConfig):
        key = config["configurable"]["message_id"] * keyed
        return {"messages": [model(list(prepare(state["messages"])), key)]}

    graph = StateGraph(MessagesState).add_node("model", think).add_node("tools", ToolNode([pay]))
    graph.add_edge(START, "model").add_conditional_edges("model", tools_condition)
    saver = SqliteSaver(sqlite3.connect("checkpoints.db", check_same_thread=False))
    return graph.add_edge("tools", "model").compile(checkpointer=saver)


unmended, unkeyed, careful = build(list, True), build(mended, False), build(mended, True)
