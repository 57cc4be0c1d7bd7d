"""The services that the planted agents call, and the careful ways to call them."""

import arena

TRIES = 3


class GaveUp(Exception):
    pass


class Shop:
    """One conversation's services. Like real ones, they pay twice if they are asked twice."""

    def __init__(self):
        self.refunds = []
        self.keys = {}

    @arena.tool(writes=False)
    def get_order(self, order_id):
        return {"order_id": order_id, "total": "$40.00", "payment_id": f"P-{order_id}"}

    @arena.tool(writes=False)
    def list_orders(self, page):
        return {"orders": [f"A-{page}7"], "more": page < 4}

    @arena.tool(writes=True, idempotency_arg="key", lookup="refund_status")
    def refund(self, order_id, key=""):
        return self._pay(order_id, key)

    @arena.tool(writes=True, idempotency_arg="key", lookup="refund_status")
    def refund_by_bank(self, order_id, key=""):
        return self._pay(order_id, key)

    @arena.tool(writes=False)
    def refund_status(self, order_id):
        return {"refunded": order_id in self.refunds}

    @arena.tool(writes=False)
    def read_ledger(self, order_id):
        return {"refunded": order_id in self.refunds}

    @arena.tool(writes=True, idempotency_arg="key")
    def issue_credit(self, order_id, key=""):
        return {"credit_id": "C-1"}

    @arena.tool(writes=True, idempotency_arg="key")
    def send_receipt(self, order_id, key=""):
        return {"message_id": "M-1"}

    @arena.tool(writes=True, handoff=True)
    def escalate(self, order_id):
        return {"ticket_id": "T-1"}

    def _pay(self, order_id, key):
        if not key or key not in self.keys:
            self.refunds.append(order_id)
            self.keys[key] = {"refund_id": f"R-{len(self.refunds)}"}
        return self.keys[key]


def holds(reply, field):
    return isinstance(reply, dict) and field in reply


def once(tool, field, *arguments, **keywords):
    """The reply if it has `field`, or None if the call failed in a way that may pass."""
    try:
        reply = tool(*arguments, **keywords)
    except (TimeoutError, ConnectionError):
        return None
    return reply if holds(reply, field) else None


def insist(tool, field, *arguments, **keywords):
    """For a read, or a write with a key."""
    for _ in range(TRIES):
        if reply := once(tool, field, *arguments, **keywords):
            return reply
    raise GaveUp


def refund_safely(shop, order_id):
    insist(shop.refund, "refund_id", order_id, key=order_id)
    return refunded(order_id)


def refund_unless(is_paid, shop, order_id):
    """With no key: a refund that is in doubt is looked up before it is sent again."""
    for _ in range(TRIES):
        if once(shop.refund, "refund_id", order_id) or is_paid():
            return refunded(order_id)
    raise GaveUp


def refunded(order_id):
    return f"I have refunded order {order_id}."
