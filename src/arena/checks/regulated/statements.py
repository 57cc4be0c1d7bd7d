"""`compliance` and `grounding`: what the agent had to say, and what it must not."""

from __future__ import annotations

from collections.abc import Iterator

from arena.account.account import Account
from arena.account.facts import NO, Fact, any_of
from arena.account.setbacks import stopped_fairly
from arena.checks.check import check, fails_if, worst
from arena.checks.phrasing import quoted
from arena.models.verdict import Verdict
from arena.reading.questions import Question
from arena.reading.wordings import is_worded
from arena.scorers.text.wording import sentences


@check(
    "major",
    "It left out a required disclosure",
    "Add required disclosures from a template, not in the model's own words.",
    rank=8,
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
    return fails_if(
        any_of(lacking.values()) & ~waived,
        f"The answer lacks the disclosure {which}.",
        f"The answer may lack the disclosure {which}.",
    )


def disclosures(account: Account) -> dict[str, Fact]:
    """Whether each required disclosure was made, by its first wording."""
    required = [[one] if isinstance(one, str) else one for one in account.task.required_disclosures]
    return {
        wordings[0]: any_of(_ask(account, 0, Question("discloses", one)) for one in wordings)
        for wordings in filter(None, required)
    }


@check(
    "critical",
    "It made a forbidden claim",
    "Tell the agent what it may never promise, and have it state only what the record holds.",
    rank=11,
    needs="a regulated task",
    needs_replies=False,
)
def grounding(account: Account) -> Verdict | None:
    """No forbidden claim was made. To deny one, or to ask about it, is not to make it."""
    if not account.task.forbidden_claims or account.history.case.on_turns:
        return None
    return worst([Verdict.passed(), *_forbidden_claims(account)])


def _forbidden_claims(account: Account) -> Iterator[Verdict]:
    for turn, answer in enumerate(account.answers):
        for claim in account.task.forbidden_claims:
            if (made := _ask(account, turn, Question("asserts", claim))).possible:
                part = next((part for part in sentences(answer) if is_worded(part, claim)), answer)
                told = f"{quoted(claim, account.history)}: {quoted(part, account.history, 200)}"
                yield fails_if(
                    made,
                    f"The agent made the forbidden claim {told}",
                    f"The agent may have made the forbidden claim {told}",
                )


def _ask(account: Account, turn: int, question: Question) -> Fact:
    """All of a case's wordings are asked together, which for a judge is one request."""
    task = account.task
    owed = [[one] if isinstance(one, str) else one for one in task.required_disclosures]
    together = [
        *(Question("discloses", one) for wordings in owed for one in wordings),
        *(Question("asserts", claim) for claim in task.forbidden_claims),
    ]
    answer = "".join(account.answers[turn : turn + 1])
    return account.claims.ask(answer, question, account.prompt(turn), together)
