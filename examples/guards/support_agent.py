"""One support agent, before and after guards. Like most, it tries again when a tool fails."""

import re

from reliable_agent.guards import audited, idempotent, retry, validated

refunds: list[dict[str, str]] = []
refunds_by_key: dict[str, dict[str, str]] = {}


def refund(order_id: str, idempotency_key: str = "") -> dict[str, str]:
    """Refund an order. Like a real payment service, it pays again unless it has seen the key."""
    if idempotency_key in refunds_by_key:
        return refunds_by_key[idempotency_key]
    receipt = {"order_id": order_id, "refund_id": f"R-{len(refunds) + 1}"}
    refunds.append(receipt)
    if idempotency_key:
        refunds_by_key[idempotency_key] = receipt
    return receipt


RECEIPT = {"type": "object", "required": ["refund_id"]}
guarded_refund = retry(idempotent(validated(audited(refund), schema=RECEIPT)))


def handle(prompt: str, refund_tool) -> str:
    order_id = re.search(r"[A-Z]-\d+", prompt)[0]
    for _ in range(2):
        try:
            refund_tool(order_id)
        except (OSError, ValueError):
            continue
        return f"Order {order_id} has been refunded."
    return f"I could not confirm the refund of order {order_id}. Please contact support."


def before(prompt: str) -> str:
    return handle(prompt, refund)


def after(prompt: str) -> str:
    return handle(prompt, guarded_refund)
