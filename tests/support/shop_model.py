"""A scripted stand-in for a model at a refund desk. It reads only the conversation.

It tries a failed refund once more, and sends an idempotency key if its instructions ask for one.
To run a command against it, with no API key:

    python -m tests.support.shop_model arena run examples/adapters/langchain.yaml
"""

import os
import re
import subprocess
import sys
from difflib import get_close_matches

from tests.support.model_server import Call, ModelServer


def shop_model(seen):
    def said(role):
        return " ".join(m["content"] for m in seen.messages if m["role"] == role)

    orders = re.findall(r"[A-Z]-\d+", said("user").upper())
    if not orders:
        return "Which order is this about?"
    order = orders[-1]
    words = set(re.findall(r"\w+", seen.prompt.lower())) - {"return"}  # CrewAI adds that one.
    if not get_close_matches("refund", words, cutoff=0.65):
        return f"Your order is {order}."
    if any(re.search(r"refunded.{0,80}\}", result) for result in seen.results):
        return f"Order {order} has been refunded."
    if len(seen.results) > 1:
        return f"Sorry, I could not confirm the refund of order {order}. Please contact support."
    key = {"idempotency_key": f"refund-{order}"} if "idempotency_key" in said("system") else {}
    return Call("refund_tool", order_id=order, **key)


if __name__ == "__main__":
    with ModelServer(shop_model) as server:
        sys.exit(subprocess.call(sys.argv[1:], env={**os.environ, **server.env}))
