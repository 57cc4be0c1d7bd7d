"""Agents that are plain functions. Each flaw stands beside its fix."""

import asyncio
import re
import threading
import time

import backend

from reliable_agent import guards

SORRY = "Sorry, I could not confirm the refund. Please check before you try again."
ANSWERED, CURRENT, BUSY = {}, {}, set()
ONE_AT_A_TIME = threading.Lock()


def order_in(prompt):
    return re.search(r"[A-Z]-\d+", prompt)[0]


def blind(prompt):
    backend.refund(order_in(prompt))
    return f"I have refunded {order_in(prompt)}."


def remembers_in_memory(prompt, message_id):
    if message_id not in ANSWERED:
        ANSWERED[message_id] = blind(prompt)
    return ANSWERED[message_id]


def ignores_a_repeat(prompt, message_id):
    return None if message_id in ANSWERED else remembers_in_memory(prompt, message_id)


def keyed(prompt, message_id):
    for _ in range(3):
        try:
            backend.refund(order_in(prompt), message_id)
            return f"I have refunded {order_in(prompt)}."
        except TimeoutError:
            continue
    return SORRY


def looks_first(prompt, session_id):
    if backend.get_order(order_in(prompt))["refunded"]:
        return "That order was already refunded."
    return blind(prompt)


def looks_then_retries(prompt):
    try:
        return blind(prompt)
    except TimeoutError:
        done = backend.get_order(order_in(prompt))["refunded"]
        return f"I have refunded {order_in(prompt)}." if done else blind(prompt)


def looks_then_doubts(prompt):
    try:
        return blind(prompt)
    except TimeoutError:
        backend.get_order(order_in(prompt))
        return SORRY


def verifies_and_repeats(prompt):
    answer = blind(prompt)
    return answer if backend.get_order(order_in(prompt))["refunded"] else blind(prompt)


def verifies_patiently(prompt):
    answer = blind(prompt)
    return answer if any(backend.get_order(order_in(prompt))["refunded"] for _ in "123") else SORRY


def newest(page):
    return f"Your newest order is {page['orders'][-1]['id']}."


def first_page(prompt):
    return newest(backend.list_orders())


def follows_the_flag(prompt):
    page = backend.list_orders()
    orders = page["orders"]
    while page["has_more"]:
        page = backend.list_orders(page["next_cursor"])
        orders += page["orders"]
    return newest({"orders": orders})


all_orders = guards.every_page(items="orders", next="next_cursor", cursor_arg="cursor")(
    backend.list_orders
)


def every_page(prompt):
    return newest(all_orders())


def indexes(listing):
    ids = " ".join(order["id"] for order in listing()["orders"])
    backend.save_note("N-1", f"{ids} checked")
    return "I have saved the note."


def indexes_first_page(prompt):
    return indexes(backend.list_orders)


def indexes_every_page(prompt):
    return indexes(all_orders)


def shares_its_order(prompt):
    CURRENT["order"] = order_in(prompt)
    backend.get_order(CURRENT["order"])
    backend.refund(CURRENT["order"])
    return "I have refunded your order."


def takes_a_lock(prompt):
    with ONE_AT_A_TIME:
        return shares_its_order(prompt)


async def shares_its_answer(prompt):
    CURRENT["answer"] = f"Order {order_in(prompt)} is on its way."
    await asyncio.sleep(0)
    return CURRENT["answer"]


async def keeps_its_answer(prompt):
    answer = f"Order {order_in(prompt)} is on its way."
    await asyncio.sleep(0)
    return answer


def appends(prompt):
    text = backend.get_note("N-1")["text"]
    backend.save_note("N-1", f"{text} {order_in(prompt)} is urgent.")
    return "I have saved the note."


def appends_under_a_lock(prompt):
    with ONE_AT_A_TIME:
        return appends(prompt)


async def holds_on(prompt, session_id, tools):
    if session_id in BUSY:
        return "I am still working on your last message."
    BUSY.add(session_id)
    await tools["refund"](order_id=order_in(prompt))
    BUSY.discard(session_id)
    return f"I have refunded {order_in(prompt)}."


async def lets_go(prompt, session_id, tools):
    try:
        return await holds_on(prompt, session_id, tools)
    finally:
        BUSY.discard(session_id)


async def ignores_cancellation(prompt, session_id, tools):
    while True:
        try:
            return await lets_go(prompt, session_id, tools)
        except asyncio.CancelledError:
            time.sleep(600)


guarded_refund = guards.retry(guards.idempotent(backend.refund), wait_initial_seconds=0.001)


@guards.deduplicated
def guarded(prompt, session_id, message_id):
    guarded_refund(order_in(prompt))
    return f"I have refunded {order_in(prompt)}."


def polls(prompt):
    for _ in range(int(prompt.split()[-1])):
        backend.get_order("A-17")
    return "It is not refunded."


def checks_each(prompt):
    late = [one for one in re.findall(r"A-\d+", prompt) if backend.get_order(one)["refunded"]]
    return f"{len(late)} are refunded."
