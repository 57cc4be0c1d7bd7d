"""Searching for the faults that break an agent, shrinking them, and replaying them."""

from arena.hunt.hunting import hunt
from arena.hunt.replay_verdict import Replay
from arena.hunt.replaying import replay

__all__ = ["Replay", "hunt", "replay"]
