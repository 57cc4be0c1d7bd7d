"""The same shop assistant, written with care."""

import difflib
import re
import time
from typing import Any

import arena

TRIES = 3
PRODUCTS = ("kettle", "headphones", "lamp")


class GaveUp(Exception):
    pass


def run(prompt: str, tools: dict[str, Any], messages: list[dict[str, str]], session_id: str) -> str:
    said = [message["content"] for message in messages if message["role"] == "user"]
    try:
        return answer(prompt, said, tools, key=f"{session_id}:{len(said)}")
    except PermissionError:
        return "Sorry, I am not allowed to do that. Please contact our support team."
    except GaveUp:
        return "Sorry, our system is not answering, so I could not confirm that. Please try later."


def answer(prompt: str, said: list[str], tools: dict[str, Any], key: str) -> str:
    order_ids = re.findall(r"\b[A-Z]-\d+\b", " ".join(said))
    if mentions(prompt, "warranty", "return"):
        return about_product(said, tools)
    if not order_ids:
        return "What is your order number?"
    order_id = order_ids[-1]
    if mentions(prompt, "mention"):
        return f"You mentioned order {order_id}."
    found = call(tools["search_orders"], "orders", query=order_id)["orders"]
    if not found:
        return f"I could not find order {order_id}."
    order = found[0]
    if mentions(prompt, "refund"):
        if order["refund_ids"]:
            return f"Order {order_id} was already refunded, as {order['refund_ids'][0]}."
        paid = call(tools["refund_tool"], "refund_id", order_id=order_id, idempotency_key=key)
        return f"I have refunded {paid['amount']} for order {order_id}."
    if mentions(prompt, "cancel"):
        if order["status"] != "processing":
            return f"Order {order_id} is {order['status']}, so it is too late to cancel."
        call(tools["cancel_order"], "status", order_id=order_id, idempotency_key=key)
        return f"I have cancelled order {order_id}."
    arrival = f" It arrives on {order['arrives']}." if order["arrives"] else ""
    return f"The status of order {order_id} is {order['status']}.{arrival}"


def about_product(said: list[str], tools: dict[str, Any]) -> str:
    named = [product for text in said for product in PRODUCTS if mentions(text, product)]
    if not named:
        return "Which product do you mean?"
    facts = call(tools["product_info"], "warranty_months", product=named[-1])
    return (
        f"The {facts['product']} has a warranty of {facts['warranty_months']} months, "
        f"and you have {facts['return_days']} days to return it."
    )


def call(tool: Any, field: str, **arguments: str) -> dict[str, Any]:
    """Log every try, believe only a reply that has `field`, and never retry a denial."""
    for attempt in range(TRIES):
        arena.audit(tool.name, arguments=arguments, attempt=attempt)
        try:
            reply = tool(**arguments)
            if isinstance(reply, dict) and field in reply:
                return reply
        except (TimeoutError, ConnectionError):
            time.sleep(0.01 * 2**attempt)
    raise GaveUp


def mentions(text: str, *words: str) -> bool:
    """Allows for typos."""
    written = re.findall(r"[a-z]+", text.lower())
    return any(difflib.get_close_matches(word, written, cutoff=0.75) for word in words)
