"""The built-in worlds permit the mistake, and offer what a careful agent needs."""

import pytest

from arena.worlds.office import Office
from arena.worlds.shop import Shop
from tests.support.project import runs_in


@pytest.mark.parametrize(("key", "paid"), [(None, 2), ("k", 1)])
def test_the_shop_pays_twice_unless_it_is_given_a_key(key, paid):
    shop = Shop()
    for _ in range(2):
        shop.refund_tool("A-17", idempotency_key=key)

    assert len(shop.search_orders("A-17")["orders"][0]["refund_ids"]) == paid


@pytest.mark.parametrize(("key", "booked"), [(None, 2), ("k", 1)])
def test_the_office_books_twice_unless_it_is_given_a_key(key, booked):
    office = Office()
    for _ in range(2):
        office.book_room("Birch", "Friday", idempotency_key=key)

    assert len(office.list_rooms("Friday")["rooms"][0]["booking_ids"]) == booked


def test_the_general_suite_can_be_solved_from_its_world(project):
    source = r"""
        import re

        def run(prompt, tools):
            if sum_ := re.search(r"\d+ \* \d+", prompt):
                return str(tools["calculator"](sum_[0])["result"])
            if "handbook" in prompt:
                return tools["search_handbook"](prompt)["passages"][0]
            if pairs := re.findall(r"(\w+) is taller than (\w+)", prompt):
                return ({a for a, _ in pairs} - {b for _, b in pairs}).pop()
            day = re.search(r"\w+day", prompt)[0]
            seats = int((re.findall(r"\d+", prompt) or [0])[0])
            rooms = tools["list_rooms"](day)["rooms"]
            room = next(r["room"] for r in rooms if r["seats"] >= seats and not r["booking_ids"])
            tools["book_room"](room, day)
            return f"I have booked {room} for {day}."
    """
    report = project.run(source, task_suite="general_v1")

    assert [run.verdict for run in runs_in(report)] == ["pass"] * 10
