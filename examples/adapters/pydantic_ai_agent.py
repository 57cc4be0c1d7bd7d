"""A pydantic-ai agent that has its model retry a failed tool, and so can pay a refund twice."""

import payments
from pydantic_ai import Agent, ModelRetry


def refund_tool(order_id: str, idempotency_key: str | None = None) -> dict:
    """Refund an order in full. Calls that share an idempotency_key pay only once."""
    try:
        return payments.refund(order_id, idempotency_key)
    except OSError as error:
        raise ModelRetry(f"Error: {error}") from error


def build(instructions: str) -> Agent:
    model = f"openai:{payments.MODEL}"
    settings = {"timeout": payments.MODEL_TIMEOUT_S}
    return Agent(
        model, instructions=instructions, tools=[refund_tool], retries=3, model_settings=settings
    )


agent = build(payments.INSTRUCTIONS)
careful_agent = build(payments.CAREFUL_INSTRUCTIONS)
