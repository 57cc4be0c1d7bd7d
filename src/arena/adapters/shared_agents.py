"""Agent objects that hold their own conversation, and that every trial would otherwise share."""

from __future__ import annotations

import copy
import gc
import sys
from typing import Any

from arena.adapters.base import Adapter
from arena.intercept.live import LiveTrial, TrialOver
from arena.intercept.wrappers import is_a

_OF_A_STRANDS_AGENT = (
    "messages",
    "state",
    "event_loop_metrics",
    "_interrupt_state",
    "_model_state",
)


class HeldConversations:
    """Those that the user's code made as it was imported, wherever it keeps them.

    They cannot be copied: hooks and other agents' tools refer to them. So each is put back.
    """

    def __init__(self, adapter: Adapter) -> None:
        crews = adapter.config.agent.type != "crewai"  # That adapter runs a copy.
        loaded = "strands" in sys.modules or (crews and "crewai" in sys.modules)
        if loaded:
            adapter.forget_sample()
            gc.collect()
        objects = gc.get_objects() if loaded else []
        kinds = set(map(type, objects))
        strands = {kind for kind in kinds if is_a(kind, "strands", "Agent")}
        self._agents = [(each, _saved(each)) for each in objects if type(each) in strands]
        self._has_crew = crews and any(is_a(kind, "crewai", "Crew", "Agent") for kind in kinds)

    @property
    def exist(self) -> bool:
        return bool(self._agents or self._has_crew)

    def start_afresh(self, trial: LiveTrial) -> None:
        if self.exist and not trial.alone:
            trial.needs_own_worker("it keeps its conversation in one object")
            raise TrialOver
        for agent, (own, of_its_manager) in self._agents:
            vars(agent).update(copy.deepcopy(own))
            vars(agent.conversation_manager).update(copy.deepcopy(of_its_manager))


def _saved(agent: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    own = {name: value for name, value in vars(agent).items() if name in _OF_A_STRANDS_AGENT}
    data = (int, str, dict, list, type(None))
    manager = {k: v for k, v in vars(agent.conversation_manager).items() if isinstance(v, data)}
    return copy.deepcopy((own, manager))
