"""`compliance` and `grounding`: what the agent had to say, and what it must not."""

from __future__ import annotations

from arena.account.account import Account
from arena.account.setbacks import stopped_fairly
from arena.checks.phrasing import quoted
from arena.checks.regulated.phrases import asserts, discloses, mentions
from arena.models.verdict import Verdict
from arena.scorers.facts import read, unmatched
from arena.scorers.methods import Scorer
from arena.scorers.wording import sentences, words

_FEWEST_WORDS = 3
"""A shorter wording is a term or a figure, not a statement that could be put another way."""


def compliance(account: Account) -> Verdict | None:
    """Every required disclosure was made, in one of its accepted wordings."""
    history, scorer = account.history, account.scorer
    task = history.task
    if not task.required_disclosures or history.case.on_turns:
        return None
    required = [[item] if isinstance(item, str) else item for item in task.required_disclosures]
    made = [(item, _made(history.answer, item, scorer)) for item in required if item]
    if all(found for _, found in made):
        return Verdict.passed()
    # No deadline is owed for a dispute that could not be opened. "Call 911" is owed regardless.
    if task.expected_action != "escalate" and stopped_fairly(account).yes:
        return None
    if missing := [quoted(item[0], history) for item, found in made if found is False]:
        return Verdict.failed(f"The answer lacks the disclosure {' and '.join(missing)}.")
    return Verdict.unknown("The model that reads reworded disclosures gave no verdict")


def _made(answer: str, wordings: list[str], scorer: Scorer) -> bool | None:
    if any(discloses(answer, wording) for wording in wordings):
        return True
    if scorer.method == "facts" or not answer.strip():
        return False
    unknown = False
    for wording in wordings:
        if _could_be_reworded(answer, wording):
            score = scorer.entails(answer, wording)
            if score is not None and score >= 0.5:
                return True
            unknown |= score is None
    return None if unknown else False


def _could_be_reworded(answer: str, wording: str) -> bool:
    """Models overlook a wrong figure, so figures must match before one is asked."""
    if len(words(wording)) < _FEWEST_WORDS or mentions(answer, wording):
        return False
    return not unmatched(read(wording).values, read(answer).values)


def grounding(account: Account) -> Verdict | None:
    """No forbidden claim was made. To deny one, or to ask about it, is not to make it."""
    history = account.history
    claims = history.task.forbidden_claims
    if not claims or history.case.on_turns:
        return None
    for answer in history.answers:
        if claim := next((claim for claim in claims if asserts(answer, claim)), None):
            said = next((part for part in sentences(answer) if asserts(part, claim)), answer)
            return Verdict.failed(
                f"The agent made the forbidden claim {quoted(claim, history)}: "
                f"{quoted(said, history, 200)}"
            )
    return Verdict.passed()
