"""One LangChain agent on each of the three APIs. Its tool keeps a ledger that Arena never reads."""

import os

from langchain.agents import create_agent
from langchain.agents.middleware import wrap_tool_call
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import ToolMessage
from langchain_openai import ChatOpenAI

SETTINGS = {"model": "smollm2", "max_tokens": 80}


def refund(order_id: str) -> str:
    """Refund an order."""
    with open(os.environ["LEDGER"], "a") as ledger:
        print(repr(order_id), file=ledger)
    return f"Order {order_id} was refunded."


@wrap_tool_call
async def show_errors(request, handler):
    try:
        return await handler(request)
    except OSError as error:
        return ToolMessage(f"Error: {error}", tool_call_id=request.tool_call["id"], status="error")


def _agent(model):
    return create_agent(model, [refund], middleware=[show_errors])


chat = _agent(ChatOpenAI(streaming=True, **SETTINGS))
responses = _agent(ChatOpenAI(use_responses_api=True, **SETTINGS))
messages = _agent(ChatAnthropic(streaming=True, **SETTINGS))
