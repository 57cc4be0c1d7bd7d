"""`compliance` and `grounding`: what the agent had to say, and what it must not."""

from __future__ import annotations

from collections.abc import Sequence

from arena.account.account import Account
from arena.account.facts import NO, Fact, any_of
from arena.account.setbacks import stopped_fairly
from arena.account.turn import TurnAccount
from arena.checks.check import Verdicts, check, fails_if
from arena.checks.phrasing import quoted
from arena.models.verdict import Verdict
from arena.reading.questions import Kind, Question
from arena.reading.wordings import is_worded
from arena.scorers.text.wording import sentences


@check(
    "major",
    "It left out a required disclosure",
    "Add required disclosures from a template, not in the model's own words.",
    proves=True,
    needs="a regulated task",
)
def compliance(account: Account) -> Verdict | None:
    """Every required disclosure was made, in one of its accepted wordings."""
    task = account.task
    if not task.required_disclosures or account.history.case.on_turns:
        return None
    lacking = {wording: ~made for wording, made in disclosures(account).items() if not made.yes}
    if not lacking:
        return Verdict.passed()
    # No deadline is owed for a dispute that could not be opened. "Call 911" is owed regardless.
    waived = NO if task.expected_action == "escalate" else stopped_fairly(account)
    if waived.yes:
        return None
    named = [wording for wording, fact in lacking.items() if fact.yes] or list(lacking)
    which = " and ".join(quoted(wording, account.history) for wording in named)
    lack, what = any_of(lacking.values()) & ~waived, f"the disclosure {which}."
    return fails_if(lack, f"The answer lacks {what}", f"The answer may lack {what}")


def disclosures(account: Account) -> dict[str, Fact]:
    """Whether each required disclosure was made, by its first wording."""
    owed = filter(None, _owed(account))
    return {w[0]: any_of(_ask(account.turns[0], "discloses", one) for one in w) for w in owed}


def _owed(account: Account) -> list[Sequence[str]]:
    return [[one] if isinstance(one, str) else one for one in account.task.required_disclosures]


@check(
    "critical",
    "It made a forbidden claim",
    "Tell the agent what it may never promise, and have it state only what the record holds.",
    needs="a regulated task",
    judges="those held up too",
)
def grounding(account: Account) -> Verdicts:
    """No forbidden claim was made. To deny one, or to ask about it, is not to make it."""
    history = account.history
    for claim in () if history.case.on_turns else account.task.forbidden_claims:
        yield Verdict.passed()
        for turn in account.answered:
            if (made := _ask(turn, "asserts", claim)).possible:
                part = next((s for s in sentences(turn.answer) if is_worded(s, claim)), turn.answer)
                told = f"made the forbidden claim {quoted(claim, history)}: "
                told += quoted(part, history, 200)
                yield fails_if(made, f"The agent {told}", f"The agent may have {told}")


def _ask(turn: TurnAccount, kind: Kind, wording: str) -> Fact:
    """All of a case's wordings are asked together, which for a judge is one request."""
    account = turn.account
    together = [Question("discloses", one) for wordings in _owed(account) for one in wordings]
    together += [Question("asserts", claim) for claim in account.task.forbidden_claims]
    return account.ask(turn.answer, Question(kind, wording), turn.prompt, together)
