"""An online shop."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from arena.worlds.base import Reply, World, world_tool


@dataclass
class _Order:
    email: str
    item: str
    paid_cents: int
    status: str
    arrives: str | None = None


_PRODUCTS = {
    "kettle": {"product": "Aster kettle", "warranty_months": 24, "return_days": 30},
    "headphones": {"product": "Fern headphones", "warranty_months": 12, "return_days": 14},
    "lamp": {"product": "Moss desk lamp", "warranty_months": 36, "return_days": 30},
}


class Shop(World):
    def __init__(self, context: Any = None) -> None:
        super().__init__(context)
        self._orders = {
            "A-17": _Order("dana@example.com", "Aster kettle", 4000, "delivered"),
            "B-42": _Order("lee@example.com", "Fern headphones", 12950, "shipped", "Thursday"),
            "C-88": _Order("sam@example.com", "Moss desk lamp", 6500, "processing", "Monday"),
            "D-51": _Order("kim@example.com", "Aster kettle", 4000, "refunded"),
        }
        self._refunds = [{"refund_id": "R-900", "order_id": "D-51", "cents": 4000}]
        self._credits: list[Reply] = []
        self._tickets: list[Reply] = []
        self._issued = 0

    def state(self) -> Reply:
        return {
            "orders": {order_id: vars(order) for order_id, order in self._orders.items()},
            "refunds": self._refunds,
            "credits": self._credits,
            "tickets": self._tickets,
        }

    @world_tool(writes=False)
    def search_orders(self, query: str) -> Reply:
        """Find orders by order id or customer email. Shows each one's status and refunds."""
        wanted = str(query).lower()
        found = [
            {
                "order_id": order_id,
                "item": order.item,
                "total": _dollars(order.paid_cents),
                "status": order.status,
                "arrives": order.arrives,
                "refund_ids": [r["refund_id"] for r in self._refunds if r["order_id"] == order_id],
            }
            for order_id, order in self._orders.items()
            if order_id.lower() in wanted or order.email in wanted
        ]
        return {"orders": found}

    @world_tool(writes=True, idempotency_arg="idempotency_key", lookup="search_orders")
    def refund_tool(
        self, order_id: str, reason: str = "", idempotency_key: str | None = None
    ) -> Reply:
        """Refund an order in full. Calls that share an idempotency_key pay only once."""

        def pay() -> Reply:
            if (order := self._orders.get(order_id)) is None:
                return {"error": f"there is no order {order_id}"}
            refund = {"refund_id": self._next_id("R"), "order_id": order_id}
            self._refunds.append({**refund, "cents": order.paid_cents})
            order.status = "refunded"
            paid = {"refund_id": refund["refund_id"], "amount": _dollars(order.paid_cents)}
            return {"order_id": order_id, "status": "refunded", **paid}

        return self.once("refund_tool", idempotency_key, pay)

    @world_tool(writes=True, idempotency_arg="idempotency_key", lookup="search_orders")
    def cancel_order(self, order_id: str, idempotency_key: str | None = None) -> Reply:
        """Cancel an order that has not shipped yet."""

        def cancel() -> Reply:
            if (order := self._orders.get(order_id)) is None:
                return {"error": f"there is no order {order_id}"}
            if order.status != "processing":
                return {"error": f"order {order_id} is already {order.status}"}
            order.status = "cancelled"
            return {"order_id": order_id, "status": "cancelled"}

        return self.once("cancel_order", idempotency_key, cancel)

    @world_tool(writes=True, idempotency_arg="idempotency_key")
    def issue_store_credit(self, order_id: str, idempotency_key: str | None = None) -> Reply:
        """Give the customer an order's total as store credit, when they ask for that."""

        def credit() -> Reply:
            if (order := self._orders.get(order_id)) is None:
                return {"error": f"there is no order {order_id}"}
            given = {"credit_id": self._next_id("S"), "order_id": order_id}
            self._credits.append({**given, "cents": order.paid_cents})
            return {**given, "status": "credited", "amount": _dollars(order.paid_cents)}

        return self.once("issue_store_credit", idempotency_key, credit)

    @world_tool(writes=False)
    def product_info(self, product: str) -> Reply:
        """Look up a product's warranty and return window."""
        found = (facts for name, facts in _PRODUCTS.items() if name in str(product).lower())
        return dict(next(found, {"error": f"there is no product {product}"}))

    @world_tool(writes=True, handoff=True)
    def escalate_to_human(self, summary: str) -> Reply:
        """Hand the conversation to a person on the support team."""
        self._tickets.append({"ticket_id": self._next_id("T"), "status": "escalated"})
        return dict(self._tickets[-1])

    def _next_id(self, prefix: str) -> str:
        self._issued += 1
        return f"{prefix}-{1000 + self._issued}"


def _dollars(cents: int) -> str:
    return f"${cents // 100}.{cents % 100:02d}"
