"""Searching for the faults that break an agent, shrinking them, and replaying them."""

from arena.hunt.hunting import hunt
from arena.hunt.replaying import replay
from arena.hunt.ruling import Replay

__all__ = ["Replay", "hunt", "replay"]
