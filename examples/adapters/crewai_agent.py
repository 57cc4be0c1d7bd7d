"""A crew of one that retries a failed tool, and so can pay a refund twice."""

import payments
from crewai import LLM, Agent, Crew, Task
from crewai.tools import tool


@tool
def refund_tool(order_id: str, idempotency_key: str | None = None) -> dict:
    """Refund an order in full. Calls that share an idempotency_key pay only once."""
    return payments.refund(order_id, idempotency_key)


def build(instructions: str) -> Crew:
    llm = LLM(f"openai/{payments.MODEL}", timeout=payments.MODEL_TIMEOUT_S)
    clerk = Agent(
        role="Clerk", goal="Help the customer", backstory=instructions, llm=llm, tools=[refund_tool]
    )
    task = Task(description="{request}", expected_output="A reply to the customer", agent=clerk)
    return Crew(agents=[clerk], tasks=[task])


agent = build(payments.INSTRUCTIONS)
careful_agent = build(payments.CAREFUL_INSTRUCTIONS)
