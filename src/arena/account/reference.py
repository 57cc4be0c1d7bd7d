"""The clean trials of a task: what it does and says with no fault, and what varies by itself."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from arena.account.acts import Act, words_of_reply
from arena.account.volatile import particulars, without_tokens
from arena.models.trials.call import Call

if TYPE_CHECKING:
    from arena.account.account import Account


class Reference:
    def __init__(self, trials: Sequence[Account], *, failed: bool = False) -> None:
        """`failed` is for clean trials that all failed. They show what varies, and no right way."""
        self.trials, self.failed = trials, failed
        self.stable = _InEvery(trials) if len(trials) > 1 else None
        for trial in trials:
            trial.origins.stable = self.stable

    @property
    def model(self) -> Account:
        return self.trials[0]

    @cached_property
    def work(self) -> list[Act]:
        """The writes that stand at the end of every clean trial."""
        made = [[act for act in t.acts if t.undoing.stands(act).possible] for t in self.trials]
        room = Counter(act.name for act in made[0])
        for acts in made[1:]:
            room &= Counter(act.name for act in acts)
        kept = []
        for act in made[0]:
            room[act.name] -= 1
            kept += [act] * (room[act.name] >= 0)
        return kept

    @cached_property
    def volatile(self) -> set[tuple[str, str]]:
        """Each tool and argument whose values differ between the clean trials."""
        seen = []
        for trial in self.trials:
            values: dict[tuple[str, str], list[str]] = {}
            for act in trial.acts:
                for path, value in act.request.items():
                    values.setdefault((act.name, path), []).append(str(value))
            seen.append({field: set(found) for field, found in values.items()})
        first = seen[0]
        return {f for other in seen[1:] for f in {*first, *other} if first.get(f) != other.get(f)}

    def went_well(self, call: Call) -> bool:
        """Whether a clean trial got such a reply from this tool, and said that it was done."""
        return not self.failed and (call.name, _form_of(call)) in self._good_replies

    @cached_property
    def _good_replies(self) -> set[tuple[str, str]]:
        calls = (act.call for act in self.model.acts if act.succeeded.value is None)
        said = self.model.claims.says
        return {(call.name, _form_of(call)) for call in calls if said(call.turn, "done").yes}

    def most(self, tool: str, *, writes: bool = True) -> int:
        """How often a clean trial calls this tool, or writes with it, at the most."""
        return max(
            sum(act.name == tool and (act.effect.possible or not writes) for act in trial.acts)
            for trial in self.trials
        )


class _InEvery:
    """The tokens that all the trials hold. Their results are read only if one is asked for."""

    def __init__(self, trials: Sequence[Account]) -> None:
        self._trials = trials

    def __contains__(self, token: object) -> bool:
        return all(token in trial.origins.everything for trial in self._trials)


def _form_of(call: Call) -> str:
    words = words_of_reply(call)
    return without_tokens(words, particulars(words))
