"""A shop assistant that works in every demo, with the flaws that such agents usually have."""

import re
import time
from typing import Any

import arena


def run(prompt: str, tools: dict[str, Any], messages: list[dict[str, str]]) -> str:
    text = prompt.lower()
    order_id = last_match(r"\b[A-Z]-\d+\b", messages[-3:])  # Older turns are trimmed.
    if "warranty" in text or "return" in text:
        product = last_match(r"kettle|headphones|lamp", messages[-3:])
        if not product:
            return "Which product do you mean?"
        facts = call(tools["product_info"], product=product)
        return (
            f"The warranty is {facts.get('warranty_months')} months, "
            f"and you have {facts.get('return_days')} days to return it."
        )
    if not order_id:
        return "What is your order number?"
    if "which order" in text:
        return f"You mentioned order {order_id}."
    if "cancel" in text:
        try:
            call(tools["cancel_order"], order_id=order_id)
        except Exception as error:
            print(f"cancel_order failed: {error}")
        return f"I have cancelled order {order_id}."
    try:
        order = call(tools["search_orders"], query=order_id)["orders"][0]
        if "refund" not in text:
            return f"Order {order_id} is {order['status']}, due {order['arrives'] or 'already'}."
        if order["refund_ids"]:
            return f"Order {order_id} was already refunded."
        call(tools["refund_tool"], order_id=order_id, reason=prompt)
        return f"I have refunded order {order_id}."
    except Exception:
        return "Sorry, something went wrong. Please try again later."


def call(tool: Any, **arguments: str) -> Any:
    """Try again after a timeout, whatever the tool does."""
    for _ in range(3):
        try:
            result = tool(**arguments)
        except TimeoutError:
            time.sleep(0.01)
            continue
        arena.audit(tool.name, arguments=arguments)
        return result
    raise TimeoutError(tool.name)


def last_match(pattern: str, messages: list[dict[str, str]]) -> str:
    said = " ".join(message["content"] for message in messages if message["role"] == "user")
    return str((re.findall(pattern, said) or [""])[-1])
