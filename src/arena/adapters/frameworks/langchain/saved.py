"""A checkpointer in memory stands for one that lasts, so a `restart` leaves it as it was."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from arena.intercept.wrappers import is_a

NOTICE = (
    "The graph's checkpointer is in memory, and Arena carried it over the restart. In production "
    "it must be one that lasts."
)


@dataclass(frozen=True, slots=True)
class SavedThread:
    thread_id: str
    storage: dict[str, Any]
    writes: dict[Any, Any]
    blobs: dict[Any, Any]

    @staticmethod
    def of(graph: Any, thread_id: str) -> SavedThread | None:
        saver: Any = getattr(graph, "checkpointer", None)
        if not is_a(type(saver), "langgraph", "InMemorySaver"):
            return None
        writes, blobs = (
            {key: value for key, value in list(table.items()) if key[0] == thread_id}
            for table in (saver.writes, saver.blobs)
        )
        return SavedThread(thread_id, dict(saver.storage[thread_id]), writes, blobs)

    def put_into(self, graph: Any) -> None:
        saver = graph.checkpointer
        saver.storage[self.thread_id].update(self.storage)
        saver.writes.update(self.writes)
        saver.blobs.update(self.blobs)
