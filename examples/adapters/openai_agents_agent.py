"""An OpenAI Agents SDK agent whose model retries a failed tool, and so can pay a refund twice."""

import json

import payments
from agents import Agent, ModelSettings, function_tool


@function_tool
def refund_tool(order_id: str, idempotency_key: str | None = None) -> str:
    """Refund an order in full. Calls that share an idempotency_key pay only once."""
    return json.dumps(payments.refund(order_id, idempotency_key))


agent = Agent(
    name="Refunds",
    model=payments.MODEL,
    instructions=payments.INSTRUCTIONS,
    tools=[refund_tool],
    model_settings=ModelSettings(extra_args={"timeout": payments.MODEL_TIMEOUT_S}),
)
careful_agent = agent.clone(instructions=payments.CAREFUL_INSTRUCTIONS)
