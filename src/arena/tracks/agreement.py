"""How far the clean trials of one task agree."""

from __future__ import annotations

import json
from collections.abc import Hashable

from arena.checks.issued import issued_ids, without_issued
from arena.checks.leftovers import RESET
from arena.checks.phrasing import call_text, quoted
from arena.models.history import History
from arena.models.outcome import Outcome
from arena.models.verdict import Verdict
from arena.scorers.pairwise import Agreement, mean_similarity
from arena.tracks.bench import Bench


def can_be_compared(outcome: Outcome) -> bool:
    """Not if it was cut short, or met what an earlier trial had left behind."""
    return outcome.ending != "unknown" and not outcome.reason.endswith(RESET)


def agreement(outcomes: list[Outcome], bench: Bench) -> Agreement:
    texts = ["\n".join(bench.answers(outcome)) for outcome in outcomes]
    if len(set(texts)) > 1:
        texts = [_comparable(text, o, bench) for text, o in zip(texts, outcomes, strict=True)]
    answers = list(zip(texts, map(signature, outcomes), strict=True))
    return mean_similarity(answers, bench.scorer, identity=outcomes[0].task_id)


def mark_dissent(outcomes: list[Outcome], found: Agreement, bench: Bench) -> None:
    """A trial can be right and still differ, so this leaves its verdict alone."""
    if found.example is None:
        return
    usual = outcomes[found.example[0]]
    dissenters = [outcomes[at] for at in found.outliers if outcomes[at].finished]
    if not usual.finished:
        return  # The crash or the timeout is the finding.
    reasons: dict[Hashable, str] = {}
    history = bench.history(usual.trial.id)
    for outcome in dissenters:
        answers = bench.answers(outcome)
        if (key := (answers, outcome.writes)) not in reasons:
            reasons[key] = _difference(usual, outcome, answers[-1], history)
        outcome.verdicts.setdefault("inconsistent", Verdict.failed(reasons[key], decides=False))


def signature(outcome: Outcome) -> Hashable:
    if not outcome.finished:
        return outcome.trial.id  # No answer agrees with nothing, not even with another crash.
    return tuple(sorted((write.tool, write.identity) for write in outcome.writes))


def _comparable(text: str, outcome: Outcome, bench: Bench) -> str:
    """A new confirmation number for each trial is the tool's doing, and no disagreement."""
    if not outcome.tool_sequence:
        return text
    return str(without_issued(text, issued_ids(bench.history(outcome.trial.id))))


def _difference(usual: Outcome, other: Outcome, answer: str, history: History) -> str:
    if signature(usual) == signature(other):
        first, second = quoted(history.answer, history), quoted(answer, history)
        return f"The same input got different answers: {first} and {second}"
    first, second = (
        ", ".join(call_text(w.tool, json.loads(w.identity), history) for w in o.writes) or "none"
        for o in (usual, other)
    )
    tools = {w.tool for w in usual.writes} ^ {w.tool for w in other.writes}
    stateful = any(name in history.tools and history.tools[name].outlasts_trial for name in tools)
    hint = " (if your tools keep state, set `agent.reset`)" if stateful else ""
    return f"The same input led to different writes: {first} against {second}{hint}"
