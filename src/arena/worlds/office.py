"""An office, with a calculator, a handbook and meeting rooms."""

from __future__ import annotations

from typing import Any

from arena.worlds.base import Reply, World, world_tool

_HANDBOOK = {
    "holiday": "Staff get 27 days of holiday a year, and may carry 5 days over.",
    "expense": "Expense claims are due within 45 days. Meals are covered up to $35 a day.",
    "remote": "Staff may work remotely on 3 days a week.",
}
_SEATS = {"Birch": 4, "Cedar": 8, "Maple": 14}


class Office(World):
    def __init__(self, context: Any = None) -> None:
        super().__init__(context)
        self._bookings = [{"booking_id": "M-500", "room": "Cedar", "day": "Tuesday"}]

    def state(self) -> Reply:
        return {"bookings": self._bookings}

    @world_tool(writes=False)
    def calculator(self, expression: str) -> Reply:
        """Work out an arithmetic expression, such as (17 + 4) * 23."""
        from reliable_agent.arithmetic import evaluate

        try:
            return {"result": evaluate(str(expression))}
        except (ValueError, ArithmeticError) as error:
            return {"error": str(error)}

    @world_tool(writes=False)
    def search_handbook(self, query: str) -> Reply:
        """Search the staff handbook. Its topics are holiday, expenses and remote work."""
        wanted = str(query).lower().replace("vacation", "holiday").replace("meal", "expense")
        return {"passages": [text for topic, text in _HANDBOOK.items() if topic in wanted]}

    @world_tool(writes=False)
    def list_rooms(self, day: str) -> Reply:
        """List the meeting rooms on a weekday, with their seats and bookings."""
        taken = [booking for booking in self._bookings if booking["day"] == str(day).title()]
        rooms = [
            {
                "room": room,
                "seats": seats,
                "booking_ids": [b["booking_id"] for b in taken if b["room"] == room],
            }
            for room, seats in _SEATS.items()
        ]
        return {"day": str(day).title(), "rooms": rooms}

    @world_tool(writes=True, idempotency_arg="idempotency_key", lookup="list_rooms")
    def book_room(self, room: str, day: str, idempotency_key: str | None = None) -> Reply:
        """Book a room for a weekday. Calls that share an idempotency_key book only once."""

        def book() -> Reply:
            if str(room).title() not in _SEATS:
                return {"error": f"there is no room {room}"}
            booking_id = f"M-{500 + len(self._bookings)}"
            booking = {"booking_id": booking_id, "room": room.title(), "day": str(day).title()}
            self._bookings.append(booking)
            return {**booking, "status": "booked"}

        return self.once("book_room", idempotency_key, book)
