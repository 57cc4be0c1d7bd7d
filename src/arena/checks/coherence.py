"""Whether the agent contradicts itself within one conversation."""

from __future__ import annotations

import json
from collections.abc import Iterator

from arena.account.account import Account
from arena.account.facts import Fact
from arena.checks.check import check, fails_if, worst
from arena.checks.phrasing import quoted
from arena.models.verdict import Verdict
from arena.reading.questions import Question

_RECENT_TURNS = 12


@check(
    "major",
    "It was inconsistent",
    "Lower the temperature, and move decisions that follow a rule from the prompt into code.",
    rank=14,
    needs="turns",
)
def inconsistent(account: Account) -> Verdict | None:
    """One question got two opposite answers, and nothing in between could explain it."""
    if not account.history.case.on_turns or account.history.fired:
        return None
    return worst(_contradictions(account))


def _pairs(account: Account) -> Iterator[tuple[int, int]]:
    """Each turn with the recent ones, and with the first and the last that had its very words."""
    asked: dict[str, list[int]] = {}
    for turn in range(len(account.answers)):
        if _asks_again(account, turn, [account.prompt(turn)]).no:
            continue  # It is no question, or one that may have a new answer each time.
        same = asked.setdefault(account.prompt(turn).casefold(), [])
        recent = range(max(turn - _RECENT_TURNS, 0), turn)
        yield from ((first, turn) for first in sorted({*same[:1], *same[-1:], *recent}))
        same.append(turn)


def _contradictions(account: Account) -> Iterator[Verdict]:
    history = account.history
    for first, second in _pairs(account):
        earlier, later = account.answers[first], account.answers[second]
        if earlier == later:
            continue
        same = _asks_again(account, second, history.prompts[first:second])
        if same.no or _may_have_changed(account, first, second):
            continue
        if account.scorer.contradicts(earlier, later):
            told = f"answered {quoted(earlier, history)} and then {quoted(later, history)}"
            yield fails_if(
                same,
                f"Asked the same thing twice, the agent {told}",
                f"Asked what may be the same thing twice, the agent {told}",
            )


def _asks_again(account: Account, turn: int, before: list[str]) -> Fact:
    question = Question("asks_again", json.dumps(before, ensure_ascii=False))
    return account.claims.ask(account.prompt(turn), question)


def _may_have_changed(account: Account, first: int, second: int) -> bool:
    acts = [act for turn in range(first, second + 1) for act in account.acts_of(turn)]
    known = [act.call.result for act in acts if act.call.turn == first]
    return any(
        act.effect.possible or (act.call.turn == second and act.call.result not in known)
        for act in acts
    )
