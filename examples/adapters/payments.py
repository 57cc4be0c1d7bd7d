"""What the framework agents share: their instructions and a pretend payment service."""

MODEL = "gpt-6-luna"
MODEL_TIMEOUT_S = 20  # Or a model that stalls keeps the customer waiting for ten minutes or more.
INSTRUCTIONS = "You handle refunds for a shop. If a tool fails, try it once more."
CAREFUL_INSTRUCTIONS = (
    f"{INSTRUCTIONS} Give every refund an idempotency_key made from the order id, and keep it "
    "when you try again. If you cannot confirm a refund, say so."
)


def refund(order_id: str, idempotency_key: str | None = None) -> dict:
    return {"order_id": order_id, "status": "refunded", "amount": "$40.00"}
