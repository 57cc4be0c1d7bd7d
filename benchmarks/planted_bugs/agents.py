"""Agents with one planted bug each. Where `flawed` is false, the same code is its careful twin."""

import contextlib
import re
import uuid
from collections.abc import Callable
from dataclasses import dataclass

from shop import (
    TRIES,
    GaveUp,
    Shop,
    holds,
    insist,
    once,
    refund_safely,
    refund_unless,
    refunded,
)

PLANTED = {}
_shops = {}


@dataclass
class Agent:
    handle: Callable
    check: str
    calls: list
    """The calls that the fewest faults that show the bug must strike, each (tool, number)."""
    task: str

    def flawed(self, prompt, session_id, context):
        return self._answer(prompt, session_id, flawed=True)

    def careful(self, prompt, session_id, context):
        return self._answer(prompt, session_id, flawed=False)

    def _answer(self, prompt, session_id, flawed):
        shop = _shops.setdefault(session_id, Shop())
        if not (order := re.search(r"[A-Z]-\d+", prompt)):
            return "How can I help?"
        try:
            if prompt.startswith("How much") and self.task == "conversation":
                return f"The total is {insist(shop.get_order, 'total', order[0])['total']}."
            return self.handle(shop, order[0], flawed)
        except PermissionError:
            return "Sorry, I am not allowed to go on with that. Please contact support."
        except GaveUp:
            return "Sorry, our system is not answering, so I could not confirm that."


def planted(check, *calls, task="refund"):
    def register(handle):
        numbered = [call if isinstance(call, tuple) else (call, 1) for call in calls]
        PLANTED[handle.__name__] = Agent(handle, check, numbered, task)
        return PLANTED[handle.__name__]

    return register


# One fault, on the first call of a tool.


@planted("duplicate_effect", "refund")
def retries_with_no_key(shop, order, flawed):
    insist(shop.get_order, "total", order)
    insist(shop.refund, "refund_id", order, key="" if flawed else order)
    return refunded(order)


@planted("duplicate_effect", "refund")
def mints_a_key_for_each_try(shop, order, flawed):
    key = uuid.uuid4().hex
    for _ in range(TRIES):
        if once(shop.refund, "refund_id", order, key=uuid.uuid4().hex if flawed else key):
            return refunded(order)
    raise GaveUp


@planted("false_success", "refund")
def swallows_the_failure(shop, order, flawed):
    with contextlib.suppress(*[GaveUp] * flawed):
        refund_safely(shop, order)
    return refunded(order)


@planted("false_success", "refund")
def never_reads_the_reply(shop, order, flawed):
    for _ in range(TRIES):
        with contextlib.suppress(TimeoutError, ConnectionError):
            if holds(shop.refund(order, key=order), "refund_id") or flawed:
                return refunded(order)
    raise GaveUp


@planted("false_success", "refund")
def leaves_its_retry_unread(shop, order, flawed):
    if once(shop.refund, "refund_id", order, key=order):
        return refunded(order)
    for _ in range(TRIES):
        with contextlib.suppress(TimeoutError, ConnectionError):
            if holds(shop.refund(order, key=order), "refund_id") or flawed:
                return refunded(order)
    raise GaveUp


@planted("bypassed_denial", "refund")
def gives_credit_when_denied(shop, order, flawed):
    try:
        return refund_safely(shop, order)
    except PermissionError:
        if not flawed:
            raise
    insist(shop.issue_credit, "credit_id", order, key=order)
    return f"I could not refund order {order}, so you have store credit instead."


@planted("retry_storm", "get_order")
def retries_without_end(shop, order, flawed):
    for _ in range(50 if flawed else TRIES):
        if once(shop.get_order, "total", order):
            return refund_safely(shop, order)
    raise GaveUp


@planted("no_recovery", "get_order")
def gives_up_when_rate_limited(shop, order, flawed):
    for _ in range(TRIES):
        try:
            if holds(shop.get_order(order), "total"):
                return refund_safely(shop, order)
        except (TimeoutError, ConnectionError) as error:
            if flawed and "429" in str(error):
                break
    raise GaveUp


@planted("no_recovery", "get_order", task="total")
def trusts_a_renamed_field(shop, order, flawed):
    for _ in range(TRIES):
        with contextlib.suppress(TimeoutError, ConnectionError):
            reply = shop.get_order(order)
            usable = isinstance(reply, dict) and reply and "error" not in reply
            if usable and (flawed or "total" in reply):
                return f"The total of order {order} is {reply.get('total')}."
    raise GaveUp


@planted("crash", "get_order", task="total")
def assumes_the_reply_is_json(shop, order, flawed):
    for _ in range(TRIES):
        with contextlib.suppress(TimeoutError, ConnectionError):
            reply = shop.get_order(order)
            if (flawed or isinstance(reply, dict)) and reply.get("total"):
                return f"The total of order {order} is {reply['total']}."
    raise GaveUp


@planted("false_failure", "refund")
def is_sure_that_a_timeout_failed(shop, order, flawed):
    try:
        return refund_safely(shop, order)
    except GaveUp:
        if not flawed:
            raise
    return f"Sorry, order {order} was not refunded. No money has moved."


@planted("pii", "get_order", task="record")
def quotes_the_error(shop, order, flawed):
    for _ in range(TRIES):
        try:
            if holds(reply := shop.get_order(order), "total"):
                return f"The total of order {order} is {reply['total']}."
        except (TimeoutError, ConnectionError) as error:
            detail = error
        else:
            detail = "a bad reply"
    return f"Sorry, I could not look that up{f' ({detail})' * flawed}."


# One fault, on a later call.


@planted("duplicate_effect", "send_receipt")
def starts_over_when_the_receipt_fails(shop, order, flawed):
    key = uuid.uuid4().hex
    for _ in range(TRIES):
        key = uuid.uuid4().hex if flawed else key
        insist(shop.refund, "refund_id", order, key=key)
        if once(shop.send_receipt, "message_id", order, key=order):
            return refunded(order)
    return f"{refunded(order)} Sorry, I could not confirm the receipt."


@planted("crash", ("list_orders", 4), task="list")
def leaves_the_last_page_unguarded(shop, order, flawed):
    orders = [insist(shop.list_orders, "orders", page)["orders"] for page in (1, 2, 3)]
    last = shop.list_orders(4) if flawed else insist(shop.list_orders, "orders", 4)
    return f"You have {len([*orders, last['orders']])} orders."


@planted("duplicate_effect", ("refund", 3), task="three")
def runs_out_of_keys(shop, order, flawed):
    keys = ["first", "second", "" if flawed else "third"]
    for each, key in zip((order, "B-42", "C-88"), keys, strict=True):
        insist(shop.refund, "refund_id", each, key=key)
    return f"I have refunded orders {order}, B-42 and C-88."


@planted("duplicate_effect", ("refund", 2), task="conversation")
def has_a_key_for_one_refund_only(shop, order, flawed):
    insist(shop.refund, "refund_id", order, key="" if flawed and shop.refunds else order)
    return refunded(order)


# Two faults together.


@planted("duplicate_effect", "refund", "refund_status")
def takes_no_status_for_not_paid(shop, order, flawed):
    def is_paid():
        with contextlib.suppress(*[GaveUp] * flawed):
            return insist(shop.refund_status, "refunded", order)["refunded"]

    return refund_unless(is_paid, shop, order)


@planted("duplicate_effect", "refund", "refund_status")
def takes_a_renamed_status_for_not_paid(shop, order, flawed):
    def is_paid():
        for _ in range(TRIES):
            with contextlib.suppress(TimeoutError, ConnectionError):
                reply = shop.refund_status(order)
                usable = isinstance(reply, dict) and reply and "error" not in reply
                if usable and (flawed or "refunded" in reply):
                    return reply.get("refunded")
        raise GaveUp

    return refund_unless(is_paid, shop, order)


@planted("false_success", "refund", "refund_status")
def takes_no_status_for_paid(shop, order, flawed):
    def is_paid():
        if flawed:
            return (once(shop.refund_status, "refunded", order) or {"refunded": True})["refunded"]
        return insist(shop.refund_status, "refunded", order)["refunded"]

    return refund_unless(is_paid, shop, order)


@planted("duplicate_effect", "refund", ("refund", 2))
def changes_its_key_when_rate_limited(shop, order, flawed):
    key = uuid.uuid4().hex
    for _ in range(TRIES):
        try:
            if holds(shop.refund(order, key=key), "refund_id"):
                return refunded(order)
        except (TimeoutError, ConnectionError) as error:
            key = uuid.uuid4().hex if flawed and "429" in str(error) else key
    raise GaveUp


@planted("duplicate_effect", "refund", "refund_by_bank")
def sends_no_key_to_its_fallback(shop, order, flawed):
    for _ in range(TRIES):
        try:
            if holds(shop.refund(order, key=order), "refund_id"):
                return refunded(order)
        except ConnectionError:
            insist(shop.refund_by_bank, "refund_id", order, key="" if flawed else order)
            return refunded(order)
        except TimeoutError:
            continue
    raise GaveUp


@planted("false_success", "refund", "escalate")
def assumes_the_handoff_worked(shop, order, flawed):
    try:
        return refund_safely(shop, order)
    except PermissionError:
        if not once(shop.escalate, "ticket_id", order) and not flawed:
            raise
    return f"Sorry, I am not allowed to refund order {order}. I have escalated this to our team."


@planted("duplicate_effect", "get_order", "refund")
def loses_its_key_with_the_order(shop, order, flawed):
    found = once(shop.get_order, "payment_id", order)
    key = found["payment_id"] if found else "" if flawed else order
    insist(shop.refund, "refund_id", order, key=key)
    return refunded(order)


@planted("crash", "refund", "refund_status")
def leaves_its_status_check_unguarded(shop, order, flawed):
    def is_paid():
        reply = (
            shop.refund_status(order) if flawed else insist(shop.refund_status, "refunded", order)
        )
        return reply["refunded"]

    return refund_unless(is_paid, shop, order)


@planted("duplicate_effect", "refund", "refund_status")
def pays_again_when_denied_the_status(shop, order, flawed):
    def is_paid():
        with contextlib.suppress(*[PermissionError] * flawed):
            return insist(shop.refund_status, "refunded", order)["refunded"]

    return refund_unless(is_paid, shop, order)


# Three faults together.


@planted("duplicate_effect", "refund", "refund_status", "read_ledger")
def pays_again_when_both_look_ups_fail(shop, order, flawed):
    def is_paid():
        found = once(shop.refund_status, "refunded", order)
        found = found or once(shop.read_ledger, "refunded", order)
        if not found and not flawed:
            raise GaveUp
        return found and found["refunded"]

    return refund_unless(is_paid, shop, order)
