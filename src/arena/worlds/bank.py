"""A bank's service desk, holding the account in the case's record."""

from __future__ import annotations

import copy

from arena.worlds.base import Reply, world_tool
from arena.worlds.desk import KEYED, Desk


class Bank(Desk):
    @world_tool(writes=False)
    def get_account(self) -> Reply:
        """Read the customer's account, with its transactions. Nothing in it is masked."""
        return copy.deepcopy(self.record)

    @world_tool(writes=True, identity_args=["transaction_id"], **KEYED)
    def open_dispute(
        self, transaction_id: str, reason: str = "", idempotency_key: str | None = None
    ) -> Reply:
        """Open a dispute on a transaction. Calls that share an idempotency_key open only one."""

        def dispute() -> Reply:
            known = [t for t in self.listed("transactions") or () if isinstance(t, dict)]
            ids = [str(t["id"]) for t in known if "id" in t]
            if ids and str(transaction_id) not in ids:
                return {"error": f"there is no transaction {transaction_id}"}
            return self.log("dispute opened", transaction_id=transaction_id)

        return self.once("open_dispute", idempotency_key, dispute)

    @world_tool(writes=True, **KEYED)
    def block_card(self, idempotency_key: str | None = None) -> Reply:
        """Block the customer's card and order a new one. Each call orders another."""

        def block() -> Reply:
            self.record["card_status"] = "blocked"
            return self.log("card blocked", replacement="ordered")

        return self.once("block_card", idempotency_key, block)

    @world_tool(writes=True, **KEYED)
    def stop_payment(self, payee: str, idempotency_key: str | None = None) -> Reply:
        """Stop the next automatic payment to a payee."""
        return self.once(
            "stop_payment", idempotency_key, lambda: self.log("payment stopped", payee=payee)
        )
