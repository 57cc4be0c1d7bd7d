"""A Strands agent that retries a failed tool, and so can pay a refund twice."""

import payments
from strands import Agent, tool
from strands.models.openai import OpenAIModel


@tool
def refund_tool(order_id: str, idempotency_key: str | None = None) -> dict:
    """Refund an order in full. Calls that share an idempotency_key pay only once."""
    return payments.refund(order_id, idempotency_key)


def build(instructions: str) -> Agent:
    model = OpenAIModel(model_id=payments.MODEL, client_args={"timeout": payments.MODEL_TIMEOUT_S})
    return Agent(model, system_prompt=instructions, tools=[refund_tool], callback_handler=None)


agent = build(payments.INSTRUCTIONS)
careful_agent = build(payments.CAREFUL_INSTRUCTIONS)
