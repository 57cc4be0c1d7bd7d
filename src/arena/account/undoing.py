"""Whether one call takes back what an earlier one did."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable

from arena.account.acts import Act
from arena.account.facts import NO, YES, Fact, declared
from arena.account.marks import Mark
from arena.account.volatile import Origins, particulars, tokens
from arena.models.values import amount

_LOOKED_BACK = 50


class Undoing:
    """`is_usual` says whether the task's own work has such a call."""

    def __init__(self, acts: list[Act], origins: Origins, is_usual: Callable[[Act], Fact]) -> None:
        self._origins, self._is_usual = origins, is_usual
        self.undone: dict[Act, Fact] = defaultdict(lambda: NO)
        self.undoers: dict[Act, Fact] = defaultdict(lambda: NO)
        self.pairs: list[tuple[Act, Act]] = []
        """Each call that was surely undone, and the call that undid it."""
        standing: list[Act] = []
        for later in (act for act in acts if act.effect.possible):
            taken_back: set[str] = set()  # Of two like calls, one undo takes back the later.
            for earlier in standing[: -_LOOKED_BACK - 1 : -1]:
                fact = NO if earlier.name in taken_back else self._undoes(later, earlier)
                if fact.yes:
                    standing.remove(earlier)
                    taken_back.add(earlier.name)
                    self.pairs.append((earlier, later))
                if fact.yes or (fact.possible and not taken_back):
                    self.undone[earlier] = self.undoers[later] = fact
            if not self.undoers[later].yes:
                standing.append(later)

    def _undoes(self, later: Act, earlier: Act) -> Fact:
        if earlier.name in (later.tool.undoes or ()) and not later.tool.guessed:
            return declared(self._aims_at(later, earlier)) & later.effect
        if later.tells or earlier.tells:
            return NO
        same_request = later.signature == earlier.signature
        if later.observed and earlier.observed and not later.call.shares_changes:
            if self._reverses(later.marks, earlier.marks):
                return YES
            if not same_request and _overwrites(later.marks, earlier.marks):
                return ~self._is_usual(later)
        if same_request or self._is_usual(later).yes or later.tool.undoes:
            return NO
        if later.name != earlier.name:
            named, reply = _targets(later), earlier.call.result
            known = _targets(earlier) | particulars(reply) | tokens(reply) & self._origins.issued
            may = not named or named & known
        else:  # One tool may both make and take back: it names the thing, or swaps two accounts.
            ours, theirs = (sorted(map(str, act.request.values())) for act in (later, earlier))
            made = self._made_by(earlier) - tokens(earlier.request)
            may = ours == theirs or tokens(later.request) & made
        return later.needs(f"`undoes: {earlier.name}`, or a `role`,") if may else NO

    def _made_by(self, act: Act) -> set[str]:
        given = particulars([act.call.arguments, act.call.result])
        return set(filter(self._origins.is_fresh, given))

    def _aims_at(self, later: Act, earlier: Act) -> bool:
        """A declared undo names what the earlier call made, or only what that one named."""
        if tokens(later.request) & self._made_by(earlier):
            return True
        asked = {value for value in _targets(later) if value in self._origins.asked}
        fresh = filter(self._origins.is_fresh, _targets(later))
        other_id = not all(map(self._origins.is_minted, fresh))
        return not other_id and asked <= tokens([earlier.call.arguments, earlier.call.result])

    def _reverses(self, later: list[Mark], earlier: list[Mark]) -> bool:
        """Every number is back where it was. With none, every record and every value is."""
        for kinds in (("moved",), ("added", "removed", "set")):
            if due := [mark for mark in earlier if mark.kind in kinds]:
                return all(any(self._is_opposite(a, b) for a in later) for b in due)
        return False

    def _is_opposite(self, later: Mark, earlier: Mark) -> bool:
        if later.change.kind == "removed" and later.record == earlier.record:
            return earlier.kind != "removed"
        if later.place != earlier.place:
            return False
        if earlier.kind == "moved":
            return later.kind in ("moved", "counted") and later.value == -earlier.value
        if earlier.kind == "set":
            return bool(later.change.after == earlier.change.before)
        if later.kind != earlier.kind:
            return later.record == earlier.record
        # In a ledger that only grows, an entry is offset by its negative for the same party.
        sums = {-number for value in earlier.value if (number := amount(value))}
        parties = [v for v in earlier.value if amount(v) is None and self._origins.is_asked(v)]
        named = [party for party in parties if particulars(party)] or parties
        offset = any(amount(value) in sums for value in later.value)
        return offset and bool(named) and all(party in later.value for party in named)


def _targets(act: Act) -> set[str]:
    """The values that name what a call acts on."""
    return particulars(act.request) or tokens(act.request)


def _overwrites(later: list[Mark], earlier: list[Mark]) -> bool:
    """Whether it replaces a value that the earlier call put there, as a status `cancelled` does."""
    added = {mark.record for mark in earlier if mark.change.kind == "added"}
    put = {mark.place for mark in earlier if mark.kind == "set"}
    sets = [mark for mark in later if mark.kind == "set"]
    were = (m.change.fields()[m.place[len(m.record) :]][0] for m in sets if m.record in added)
    return any(mark.place in put for mark in sets) or any(was not in (None, "") for was in were)
