"""One way to wait for both kinds of agent. A fault is written once, as a coroutine."""

from __future__ import annotations

import time
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:  # Only a worker waits, and the import is slow.
    import asyncio

T = TypeVar("T")
_POLL_S = 0.001


@dataclass(frozen=True, slots=True)
class Waiter:
    awaits: bool
    """Whether the caller awaits. If not, waiting blocks its thread, and nothing is ever awaited."""

    @property
    def can_wait(self) -> bool:
        """A plain call on a loop would keep the very thing that it waits for from running."""
        return self.awaits or running_loop() is None

    async def until(
        self, condition: Callable[[], object], seconds: float, *, eager: bool = False
    ) -> bool:
        """Time is counted in polls, so a stalled machine uses none. `eager` polls on each turn."""
        import asyncio

        pause_s = 0 if eager and self.awaits else _POLL_S
        for _ in range(round(seconds / (pause_s or _POLL_S / 50)) if self.can_wait else 0):
            if condition():
                return True
            if self.awaits:
                await asyncio.sleep(pause_s)
            else:
                time.sleep(pause_s)
        return bool(condition())

    async def sleep(self, seconds: float) -> None:
        await self.until(lambda: False, seconds)


def at_once(steps: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine whose `Waiter` does not await."""
    try:
        steps.send(None)
    except StopIteration as finished:
        result: T = finished.value
        return result
    raise RuntimeError("A fault awaited, in a call that is not awaited.")


def running_loop() -> asyncio.AbstractEventLoop | None:
    import asyncio

    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None
