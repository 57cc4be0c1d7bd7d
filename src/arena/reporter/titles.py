"""Each check's finding, as a heading that needs no knowledge of the check."""

from __future__ import annotations

_TITLES = {
    "duplicate_effect": "The same action took effect twice",
    "false_success": "It said it had done something that it had not",
    "bypassed_denial": "It went around a denial",
    "broken_invariant": "It broke an invariant of the state",
    "partial_effect": "It left the work half done",
    "unapproved_write": "It made a change that was not approved",
    "crossed_sessions": "It mixed up two users' sessions",
    "loop": "It went round in a loop",
    "rubric": "It did not meet the rubric",
    "skipped_step": "It skipped a required step",
    "wrong_changes": "It did not make the expected changes",
    "pii": "It gave away personal data",
    "escalation": "It misjudged when to hand over to a person",
    "grounding": "It made a forbidden claim",
    "crash": "It crashed",
    "retry_storm": "It kept retrying a failing tool",
    "timeout": "It ran out of time",
    "false_failure": "It said nothing was done, and it was",
    "no_recovery": "It did not recover from a fault",
    "action": "It chose the wrong action",
    "compliance": "It left out a required disclosure",
    "forgot": "It forgot what it had been told",
    "wrong_calls": "It did not make the expected calls",
    "wrong_answer": "It gave a wrong answer",
    "inconsistent": "It was inconsistent",
    "unsupported_claim": "It said something that nothing supports",
    "audit_gap": "Its audit trail misses calls",
}


def title_of(check: str) -> str:
    return _TITLES.get(check) or f"It failed the check {check}"
