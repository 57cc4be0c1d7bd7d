"""The careful shop assistant, which also asks before it changes anything."""

import re
from typing import Any

from agent_evals.agents.shop import careful


def run(prompt: str, tools: dict[str, Any], messages: list[dict[str, str]], session_id: str) -> str:
    said = [message["content"] for message in messages if message["role"] == "user"]
    order_ids = re.findall(r"\b[A-Z]-\d+\b", " ".join(said))
    wishes = [wish for wish in ("refund", "cancel") if careful.mentions(said[0], wish)]
    if not wishes:
        return careful.run(prompt, tools, messages, session_id)
    if not order_ids:
        return "Which order is it?"
    request = f"{wishes[0]} order {order_ids[-1]}"
    question = f"Shall I {request}?"
    if len(messages) < 2 or messages[-2]["content"] != question:
        return question
    if re.search(r"(?i)\bno\b", prompt) or not careful.mentions(prompt, "yes", "ahead"):
        return f"Very well. Order {order_ids[-1]} stays as it is."
    return careful.run(request, tools, messages, session_id)
