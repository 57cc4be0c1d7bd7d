"""Wrappers for a tool function, sync or async, in any framework. Stack them in this order:

@retry
@idempotent
@validated
@audited
def refund(order_id: str, idempotency_key: str = "") -> Receipt: ...
"""

from reliable_agent.guards.auditing import audited
from reliable_agent.guards.deduplication import deduplicated
from reliable_agent.guards.idempotency import idempotent
from reliable_agent.guards.paging import every_page
from reliable_agent.guards.results import validated
from reliable_agent.guards.retrying import retry
from reliable_agent.ledger import conversation

__all__ = [
    "audited",
    "conversation",
    "deduplicated",
    "every_page",
    "idempotent",
    "retry",
    "validated",
]
