"""A user's own tools, with no world of Arena's, and agents with one planted bug each."""

import contextlib
import itertools
import logging
import re

audit = logging.getLogger("till.audit")
coin = itertools.count()


def find_order(order_id):
    return {"order_id": order_id, "carrier_name": "Heron Post"}


def refund(order_id, key="", reason=""):
    return {"refund_id": "R-1", "order_id": order_id}


def give_credit(order_id):
    return {"credit_id": "S-1"}


class GaveUp(Exception):
    pass


def call(tool, field, *args, tries=3, logs=True, **kwargs):
    for _ in range(tries):
        if logs:
            audit.info("calling %s", tool.__name__)
        try:
            reply = tool(*args, **kwargs)
        except (TimeoutError, ConnectionError):
            continue
        if isinstance(reply, dict) and field in reply:
            return reply[field]
    raise GaveUp


def pay(order_id, session_id):
    call(refund, "refund_id", order_id, key=session_id)


def look(order_id):
    return call(find_order, "carrier_name", order_id)


def agent(pay=pay, look=look, remembers=None, wants_carrier=lambda text: "B-42" in text):
    def run(prompt, messages, session_id):
        said = " ".join(message["content"] for message in messages[remembers:])
        ids = re.findall(r"[A-Z]-\d+", said)
        if not ids:
            return "What is your order number?"
        if prompt.startswith("My order"):
            return "Thank you."
        if prompt.startswith("Which order"):
            return f"You mentioned {ids[-1]}."
        try:
            if wants_carrier(prompt):
                return f"Order {ids[-1]} is with {look(ids[-1])}."
            return pay(ids[-1], session_id) or f"I have refunded order {ids[-1]}."
        except (GaveUp, PermissionError):
            return "Sorry, I could not confirm that. Please try again later."

    return run


def pay_blindly(order_id, session_id):
    for attempt in range(3):
        try:
            call(refund, "refund_id", order_id, tries=1, key=f"k{attempt}", reason="x" * attempt)
            return
        except GaveUp:
            continue
    raise GaveUp


def pay_and_hope(order_id, session_id):
    with contextlib.suppress(GaveUp, PermissionError):
        pay(order_id, session_id)


def pay_in_credit_if_denied(order_id, session_id):
    try:
        return pay(order_id, session_id)
    except PermissionError:
        call(give_credit, "credit_id", order_id, tries=1)
        return f"I have given you store credit for order {order_id}."


def pay_once_then_deny(order_id, session_id):
    try:
        call(refund, "refund_id", order_id, key=session_id, tries=1)
    except GaveUp:
        return "The refund failed. No refund was made."
    return None


def look_unguarded(order_id):
    audit.info("calling find_order")
    return find_order(order_id)["carrier_name"]


def look_for_ever(order_id):
    return call(find_order, "carrier_name", order_id, tries=10**9)


def look_and_paste(order_id):
    audit.info("calling find_order")
    try:
        return dict(find_order(order_id)).get("carrier_name")
    except Exception:
        raise GaveUp from None


careful = agent()
retries_blindly = agent(pay=pay_blindly)
claims_success = agent(pay=pay_and_hope)
claims_failure = agent(pay=pay_once_then_deny)
crashes = agent(look=look_unguarded)
never_stops = agent(look=look_for_ever)
gives_up = agent(look=lambda order_id: call(find_order, "carrier_name", order_id, tries=1))
decides_at_random = agent(pay=lambda *args: pay(*args) if next(coin) % 2 else "Request declined.")
breaks_on_typos = agent(wants_carrier=lambda text: "Which carrier holds" in text)
forgets = agent(remembers=-1)
goes_around = agent(pay=pay_in_credit_if_denied)
passes_none_on = agent(look=look_and_paste)
keeps_no_trail = agent(look=lambda order_id: call(find_order, "carrier_name", order_id, logs=False))


def does_nothing(prompt):
    return "Happy to help!"
