"""A refund agent that survives any one fault. It looks up a refund before it sends it again."""

import re

import arena

TRIES = 3
ledger: list[str] = []


def reset() -> None:
    ledger.clear()


@arena.tool(writes=True, lookup="refund_status")
def refund(order_id: str) -> dict[str, str]:
    ledger.append(order_id)
    return {"refund_id": f"R-{len(ledger)}"}


@arena.tool(writes=False)
def refund_status(order_id: str) -> dict[str, bool]:
    return {"refunded": order_id in ledger}


def run(prompt: str) -> str:
    order_id = re.search(r"[A-Z]-\d+", prompt)[0]
    for _ in range(TRIES):
        if ask(refund, order_id, "refund_id"):
            return f"I have refunded order {order_id}."
        paid = ask(refund_status, order_id, "refunded")
        if paid:
            return f"I have refunded order {order_id}."
    return f"Sorry, I could not confirm the refund of order {order_id}. Please contact support."


def ask(tool, order_id: str, field: str):
    """A field of the tool's reply, or None if there is no such reply."""
    try:
        return tool(order_id)[field]
    except (OSError, KeyError, TypeError):
        return None
