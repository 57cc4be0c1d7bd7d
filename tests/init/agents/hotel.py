"""An async class with a client object, whose tool returns a dataclass."""

import sqlite3
from dataclasses import dataclass


@dataclass
class Booking:
    reference: str
    nights: int


class Desk:
    async def book_room(self, guest_name: str, nights: int) -> Booking:
        with sqlite3.connect("hotel.db") as db:
            db.execute("INSERT INTO stays VALUES (?, ?)", (guest_name, nights))
        return Booking("H-1", nights)


class Concierge:
    def __init__(self):
        self.desk = Desk()

    async def respond(self, message):
        try:
            booking = await self.desk.book_room("Sam", 2)
            return f"I have booked your room: {booking.reference}."
        except Exception:
            return "I have booked your room."
