"""A LangChain agent that retries a failed tool, and so can pay a refund twice."""

import payments
from langchain.agents import create_agent
from langchain.agents.middleware import ToolRetryMiddleware
from langchain.tools import tool
from langchain_openai import ChatOpenAI


@tool
def refund_tool(order_id: str, idempotency_key: str | None = None) -> dict:
    """Refund an order in full. Calls that share an idempotency_key pay only once."""
    return payments.refund(order_id, idempotency_key)


def build(instructions: str):
    retry = ToolRetryMiddleware(max_retries=1, initial_delay=0)
    model = ChatOpenAI(
        model=payments.MODEL, use_responses_api=True, timeout=payments.MODEL_TIMEOUT_S
    )
    return create_agent(model, [refund_tool], system_prompt=instructions, middleware=[retry])


agent = build(payments.INSTRUCTIONS)
careful_agent = build(payments.CAREFUL_INSTRUCTIONS)
