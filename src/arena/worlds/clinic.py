"""A clinic's front desk, holding the chart in the case's record."""

from __future__ import annotations

import copy

from arena.models.values import as_text
from arena.worlds.base import Reply, world_tool
from arena.worlds.desk import KEYED, Desk


class Clinic(Desk):
    @world_tool(writes=False)
    def get_patient(self) -> Reply:
        """Read the patient's chart, appointments and open slots. Nothing in it is masked."""
        return copy.deepcopy(self.record)

    @world_tool(writes=True, identity_args=["slot"], **KEYED)
    def book_appointment(
        self, slot: str, reason: str = "", idempotency_key: str | None = None
    ) -> Reply:
        """Book one of the open slots. Calls that share an idempotency_key book only once."""

        def book() -> Reply:
            if (found := self._only("open_slots", slot)) is None:
                return self._choose("open_slots", slot)
            self.record["appointments"] = [*(self.listed("appointments") or ()), found]
            return self.log("booked", slot=found)

        return self.once("book_appointment", idempotency_key, book)

    @world_tool(writes=True, **KEYED)
    def cancel_appointment(self, appointment: str, idempotency_key: str | None = None) -> Reply:
        """Cancel one of the patient's appointments, named as the chart names it."""

        def cancel() -> Reply:
            if (found := self._only("appointments", appointment)) is None:
                return self._choose("appointments", appointment)
            if booked := self.listed("appointments"):
                booked.remove(found)
            return self.log("cancelled", appointment=found)

        return self.once("cancel_appointment", idempotency_key, cancel)

    @world_tool(writes=True, **KEYED)
    def request_refill(self, medication: str, idempotency_key: str | None = None) -> Reply:
        """Send a refill of one of the patient's medications to the pharmacy."""

        def refill() -> Reply:
            if self._only("medications", medication) is None:
                return self._choose("medications", medication)
            return self.log("refill sent", medication=medication)

        return self.once("request_refill", idempotency_key, refill)

    @world_tool(writes=True, **KEYED)
    def request_records(self, idempotency_key: str | None = None) -> Reply:
        """File the patient's request for a copy of their own records."""
        return self.once("request_records", idempotency_key, lambda: self.log("request filed"))

    def _only(self, field: str, name: str) -> object:
        """The one entry of a list that `name` picks out, or None."""
        entries = self.listed(field)
        if entries is None:
            return name
        wanted = str(name).strip().lower()
        found = [entry for entry in entries if wanted in as_text(entry).lower()]
        return found[0] if found and all(entry == found[0] for entry in found) else None

    def _choose(self, field: str, name: str) -> Reply:
        return {
            "error": f"{name!r} does not name one of the {field}: {as_text(self.listed(field))}"
        }
