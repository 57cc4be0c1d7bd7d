"""What the history calls a tool that has a bare name and a qualified one, as `orders.cancel`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable


class Names:
    def __init__(self, listed: Collection[str]) -> None:
        self._listed = listed
        self._sharing: dict[str, set[str]] = defaultdict(set)
        self._bare: dict[str, str] = {}

    def meet(self, names: Iterable[tuple[str, str]]) -> None:
        """Take note of tools that are offered together, before any of them is named."""
        for bare, qualified in names:
            self._sharing[bare].add(qualified)
            self._bare[qualified] = bare

    def of(self, bare: str, qualified: str) -> str:
        """The bare name, unless the config lists the other, or two tools share it."""
        self.meet([(bare, qualified)])
        return qualified if qualified in self._listed or len(self._sharing[bare]) > 1 else bare

    def is_listed(self, name: str) -> bool:
        return name in self._listed

    def in_config(self, name: str) -> str:
        """An entry under a bare name speaks for each such tool that has no entry of its own."""
        return name if name in self._listed else self._bare.get(name, name)
