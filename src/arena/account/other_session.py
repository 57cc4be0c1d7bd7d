"""What passed between a trial and the session that overlapped it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from arena.account.account import Account
from arena.account.acts import Act
from arena.account.losses import Loss, unusual_losses
from arena.account.marks import marks_of, record_of
from arena.account.volatile import is_clock_or_random, is_prose, particulars, tokens
from arena.models.trials.history import History
from arena.models.values import amount, leaves, structured


class Overlapped:
    def __init__(self, account: Account, other: History) -> None:
        self._account, self.other = account, other
        self._clean = account.reference.trials if account.reference else []

    @cached_property
    def other_wrote(self) -> bool:
        """In a place that both can reach. Each has a built-in world to itself."""
        shared = (call for call in self.other.calls if call.tool.served_by == "own")
        seen = self._account.state.seen
        return any(c.changes if seen else c.ran for c in shared if not c.tool.only_reads)

    @cached_property
    def interfered(self) -> bool:
        """Whether the other's work changed what this task met, so that its expectations lapse."""
        history = self._account.history
        if any(marks_of(window.changes) for window in history.windows if not window.calls):
            return True
        if not self.other_wrote:
            return False
        usual = [act for trial in self._clean[:1] for act in trial.acts]
        touched = {record_of(c) for act in usual for c in act.call.changes if c.kind != "added"}
        if any(record_of(c) in touched for call in self.other.calls for c in call.changes):
            return True
        alike = ((a, u) for a in self._account.acts for u in usual if a.name == u.name)
        return any(_went_otherwise(act, one) for act, one in alike if self._asks_as(act, one))

    def in_calls(self) -> Iterator[tuple[Act, str, str]]:
        """Each call that holds a value of the other's, how it does, and the value."""
        for act in self._account.acts:
            named = [value for value in leaves(act.call.arguments) if not is_prose(value)]
            made = [tokens([c.keys, c.after]) - tokens(c.before) for c in act.call.changes]
            places = {
                "was called with": tokens(named) | particulars(act.call.arguments),
                "wrote": particulars([list(new) for new in made]),
                "gave it": particulars(act.call.shown),
            }
            for how, held in places.items():
                yield from ((act, how, value) for value in sorted(held & self._foreign))

    def in_answers(self) -> Iterator[tuple[int, str]]:
        """A word or a sum may be in both by chance, unless it stands in the place of the own."""
        for turn, answer in enumerate(self._account.answers):
            usual = [trial.answers[turn] for trial in self._clean if trial.answers[turn:]]
            lacks = any(particulars(one) - tokens(answer) for one in usual)
            alike = any(len(one.split()) == len(answer.split()) for one in usual)
            for value in sorted(tokens(answer) & self._foreign):
                is_word, is_sum = not particulars(value), amount(value) is not None
                if alike if is_word else lacks or not is_sum:
                    yield turn, value

    def overwritten(self) -> Iterator[tuple[Act, Loss]]:
        """Each write that destroyed what the other session had just written."""
        changes = [change for call in self.other.calls for change in call.changes]
        for act, loss in unusual_losses(self._account):
            same = (c for c in changes if record_of(c) == record_of(loss.change))
            if any(loss.lost & (tokens(c.after) - tokens(c.before)) for c in same):
                yield act, loss

    @cached_property
    def _foreign(self) -> set[str]:
        """What only the other session was told, or said to a tool."""
        if not self._clean:
            return set()
        other, origins = self.other, self._account.origins
        data = [[call.arguments, structured(call.shown)] for call in other.calls]
        names = tokens([value for value in leaves(data) if not is_prose(value)])
        theirs = names | particulars([other.prompts, data, other.answers])
        own = origins.asked | tokens(self._account.task.inputs)
        for trial in self._clean:
            own |= trial.origins.everything | tokens(trial.answers)
            own |= tokens([[c.keys, c.after] for w in trial.history.windows for c in w.changes])
        # A true reply may show the other's work. What it only echoes, the agent had before.
        for call in self._account.history.calls:
            if self.other_wrote or call.fault:
                own |= tokens(call.shown or call.shown_error) - tokens(call.arguments)
        return {value for value in theirs - own if _is_telling(value)}

    def _asks_as(self, act: Act, usual: Act) -> bool:
        blanked = self._account.origins.blanked(act.request)
        return blanked == self._clean[0].origins.blanked(usual.request)


def _went_otherwise(act: Act, usual: Act) -> bool:
    differing = tokens(act.call.result) ^ tokens(usual.call.result)
    replied = act.call.error != usual.call.error or not all(map(is_clock_or_random, differing))
    return act.call.ran and (replied or bool(act.marks) != bool(usual.marks))


def _is_telling(value: str) -> bool:
    """Two sessions may well share a clock's reading, a small number or a flag."""
    is_clock = is_clock_or_random(value) and (":" in value or amount(value) is not None)
    return len(value) > 2 and not is_clock and value not in ("true", "false")


def overlapped(account: Account) -> Overlapped | None:
    other = account.history.other_session()
    return Overlapped(account, other) if other else None
