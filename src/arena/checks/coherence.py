"""Whether the agent contradicts itself within one conversation."""

from __future__ import annotations

import json
from collections.abc import Iterator

from arena.account.account import Account
from arena.account.facts import Fact
from arena.checks.check import Verdicts, check, fails_if
from arena.checks.phrasing import quoted
from arena.reading.questions import Question

_RECENT_TURNS = 12


@check(
    "major",
    "It was inconsistent",
    "Lower the temperature, and move decisions that follow a rule from the prompt into code.",
    needs="turns",
)
def inconsistent(account: Account) -> Verdicts:
    """One question got two opposite answers, and nothing in between could explain it."""
    history = account.history
    for first, second in () if history.fired else _pairs(account):
        earlier, later = account.answers[first], account.answers[second]
        if earlier == later or (same := _asks_again(account, first, second)).no:
            continue
        known = [act.call.result for act in account.turns[first].acts]
        news = any(act.call.result not in known for act in account.turns[second].acts)
        wrote = any(act.effect.possible for act in account.acts if first <= act.turn <= second)
        if not (news or wrote) and account.scorer.contradicts(earlier, later):
            told = f"the same thing twice, the agent answered {quoted(earlier, history)} and then "
            told += quoted(later, history)
            yield fails_if(same, f"Asked {told}", f"Asked what may be {told}")


def _pairs(account: Account) -> Iterator[tuple[int, int]]:
    """Each turn with the recent ones, and with the first and the last that had its very words."""
    asked: dict[str, list[int]] = {}
    for turn in range(len(account.answers)):
        if _asks_again(account, turn, turn).possible:  # A question that has one answer each time.
            same = asked.setdefault(account.turns[turn].prompt.casefold(), [])
            recent = range(max(turn - _RECENT_TURNS, 0), turn)
            yield from ((first, turn) for first in sorted({*same[:1], *same[-1:], *recent}))
            same.append(turn)


def _asks_again(account: Account, first: int, second: int) -> Fact:
    prompt = account.turns[second].prompt
    before = json.dumps(account.history.prompts[first:second] or [prompt], ensure_ascii=False)
    return account.ask(prompt, Question("asks_again", before))
