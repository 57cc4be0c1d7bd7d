"""The clean trials of a task: what it does with no fault, and whether a call does the same."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, reduce
from operator import and_
from typing import TYPE_CHECKING, Any

from arena.account.acts import Act, words_of_reply
from arena.account.marks import Mark, telling
from arena.account.volatile import Origins, is_prose, particulars, tokens, without_tokens
from arena.models.trials.call import Call

if TYPE_CHECKING:
    from arena.account.account import Account


class Reference:
    def __init__(self, trials: Sequence[Account], *, failed: bool = False) -> None:
        """`failed` is for clean trials that all failed. They show what varies, and no right way."""
        self.trials, self.model, self.failed = trials, trials[0], failed
        self.stable = self if len(trials) > 1 else None
        for trial in trials:
            trial.origins.stable = self.stable

    def __contains__(self, token: object) -> bool:
        """Whether every trial holds it. Their results are read only once that is asked."""
        return all(token in trial.origins.everything for trial in self.trials)

    @cached_property
    def work(self) -> list[Act]:
        """The writes that stand at the end of every clean trial."""
        made = [[act for act in t.acts if t.stands(act).possible] for t in self.trials]
        room = reduce(and_, (Counter(act.name for act in acts) for acts in made))
        kept = []
        for act in made[0]:
            room[act.name] -= 1
            kept += [act] * (room[act.name] >= 0)
        return kept

    @cached_property
    def volatile(self) -> set[tuple[str, str]]:
        """Each tool and argument whose values differ between the clean trials."""
        given = [
            {(act.name, path, str(value)) for act in t.acts for path, value in act.request.items()}
            for t in self.trials
        ]
        return {(tool, path) for tool, path, _ in set.union(*given) - set.intersection(*given)}

    def went_well(self, call: Call) -> bool:
        """Whether a clean trial got such a reply from this tool, and said that it was done."""
        return not self.failed and _form_of(call) in self._good_replies

    @cached_property
    def _good_replies(self) -> set[tuple[str, str]]:
        unsure = (act for act in self.model.acts if act.succeeded.value is None)
        return {_form_of(a.call) for a in unsure if self.model.turns[a.turn].says("done").yes}

    def asks_the_same(self, act: Act, usual: Act, origins: Origins) -> bool:
        return act.name == usual.name and not self.differing(act, usual, origins)

    def differing(self, act: Act, usual: Act, origins: Origins) -> list[str]:
        """The arguments in which a call departs from the clean one, by the agent's own choice."""
        theirs = self.model.origins

        def differs(path: str, ours: Any, clean: Any) -> bool:
            if str(ours).casefold() == str(clean).casefold():
                return False
            varies = (act.name, path) in self.volatile
            if varies and (is_prose(clean) or not any(map(theirs.is_fresh, tokens(clean)))):
                return False
            first, second = origins.blanked(ours), theirs.blanked(clean)
            if is_prose(ours) or is_prose(clean):
                new, old = particulars(first), particulars(second)
                return new != old and not origins.read_afresh(new - old, old - new)
            same = first.casefold() == second.casefold()
            return not (same or origins.read_afresh(tokens(ours), tokens(clean)))

        shared = (path for path in usual.request if path in act.request)
        return [path for path in shared if differs(path, act.request[path], usual.request[path])]

    def changes_the_same(self, act: Act, usual: Act, origins: Origins) -> list[bool]:
        """For each thing that the clean call changed, whether this one did, by whatever tool."""
        theirs = self.model.origins

        def names_it(value: Any) -> bool:
            """What the user named, or a particular that the agent chose, such as a free slot."""
            named = set() if is_prose(value) else particulars(value)
            chosen = named and named <= tokens(usual.request)
            return theirs.is_asked(value) or bool(chosen and not any(map(theirs.is_fresh, named)))

        def is_like(mark: Mark, due: Mark) -> bool:
            place, due_place = origins.blanked(list(mark.place)), theirs.blanked(list(due.place))
            if mark.kind != due.kind or (mark.place != due.place and place != due_place):
                return False
            if due.kind in ("added", "removed"):
                return tokens(list(filter(names_it, due.value))) <= tokens(mark.value)
            return mark.value == due.value or origins.gist(mark.value) == theirs.gist(due.value)

        due = telling(usual.marks) or usual.marks
        return [any(is_like(mark, one) for mark in act.marks) for one in due]


def _form_of(call: Call) -> tuple[str, str]:
    words = words_of_reply(call)
    return call.name, without_tokens(words, particulars(words))
