"""The calls of a history as places where a fault could strike."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from arena.account.account import Account, account_by_rules
from arena.account.acts import Act
from arena.account.guesses import sounds_like_read
from arena.faults.base import ToolFault
from arena.faults.registry import types_of
from arena.models.trials import events as ev
from arena.models.trials.history import History
from arena.models.trials.trial import MESSAGE, MODEL, Fault
from arena.tracks.fault_cases import applies


@dataclass(frozen=True, slots=True)
class Site:
    tool: str
    call: int
    turn: int
    kinds: frozenset[str]
    """The faults that would change what happens on this call."""
    struck: bool
    asks: str = ""
    """The arguments, without what a retry rewords or makes up."""
    key: int = 0
    """Which of the trial's idempotency keys it carries, counted from 1."""
    writes: bool = False
    only_reads: bool = False
    handoff: bool = False
    wrote: bool = False
    is_in_repeat: bool = False
    """Whether it came after a disruption had delivered its message again."""

    @property
    def request(self) -> tuple[str, str, int]:
        return self.tool, self.asks, self.key


def sites_of(history: History, chosen: Collection[str] | None = None) -> list[Site]:
    """Tool calls and model calls, in the order in which they were made."""
    sites, turn = [], -1
    account = account_by_rules(history)
    acts, faults = iter(account.acts), [kind.name for kind in types_of(ToolFault, chosen)]
    keys: dict[str, int] = {"": 0}
    for event in history.events:
        if isinstance(event, ev.Prompted):
            turn += 1
        elif isinstance(event, ev.ToolCalled):
            sites.append(_site_of(next(acts), account, keys, faults))
        elif isinstance(event, ev.ModelCalled) and event.ordinal:
            kinds = frozenset(event.can_suffer)
            sites.append(Site(MODEL, event.ordinal, turn, kinds, event.fault is not None))
    return sites


def shape_of(sites: list[Site]) -> tuple[object, ...]:
    """Equal for two trials that took one path. Arguments are left out, since models reword them."""
    return tuple((site.tool, site.key, site.struck, site.wrote) for site in sites)


def calls_after(
    fault: Fault, sites: list[Site], clean: list[Site]
) -> tuple[list[Site], list[Site]]:
    """The calls after a fault that only recovery made, and those that a clean trial makes too."""
    usual = Counter(site.request for site in clean)
    recovery: list[Site] = []
    ordinary: list[Site] = []
    reached = False
    for site in sites:
        usual[site.request] -= 1
        reached = reached or (site.is_in_repeat and fault.tool == MESSAGE)
        if reached and not site.struck:
            # Model calls all look alike. The first one after a fault decides what to do about it.
            decides = site.tool == MODEL and all(other.tool != MODEL for other in recovery)
            is_new = usual[site.request] < 0 or decides
            (recovery if is_new else ordinary).append(site)
        reached = reached or (site.tool, site.call) == (fault.tool, fault.call)
    return recovery, ordinary


def _site_of(act: Act, account: Account, keys: dict[str, int], faults: list[str]) -> Site:
    call, tool, key = act.call, act.tool, str(act.key or "")
    # A guess only decides what is struck first.
    likely = tool.writes if tool.writes is not None else not sounds_like_read(tool.name)
    return Site(
        tool.name,
        call.ordinal,
        call.turn,
        frozenset(kind for kind in faults if applies(kind, call)),
        call.fault is not None,
        asks=repr([account.origins.gist(value) for value in act.request.values()]),
        key=keys.setdefault(key, len(keys)),
        writes=act.effect.yes or (likely and act.writes.possible),
        only_reads=act.writes.no,
        handoff=tool.handoff,
        wrote=call.wrote,
        is_in_repeat=not call.precedes_repeat
        and any(a.call.precedes_repeat for a in account.turns[call.turn].acts[:1]),
    )
