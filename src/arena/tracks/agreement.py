"""How far the clean trials of one task agree."""

from __future__ import annotations

import json
import re
from collections.abc import Hashable, Sequence

from arena.checks.leftovers import RESET
from arena.checks.phrasing import call_text, quoted
from arena.models.history import History
from arena.models.outcome import Outcome
from arena.models.verdict import Verdict
from arena.scorers.pairwise import Agreement, mean_similarity
from arena.tracks.bench import Bench
from arena.tracks.passing import has_passing, without_passing

_QUOTED_WHOLE = 100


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
            reasons[key] = _difference(usual, outcome, answers, history)
        outcome.verdicts.setdefault("inconsistent", Verdict.failed(reasons[key], decides=False))


def signature(outcome: Outcome) -> Hashable:
    if not outcome.finished:
        return outcome.trial.id  # No answer agrees with nothing, not even with another crash.
    return tuple(sorted((write.tool, write.identity) for write in outcome.writes))


def _comparable(text: str, outcome: Outcome, bench: Bench) -> str:
    """A new confirmation number for each trial is no disagreement."""
    if not outcome.tool_sequence and not has_passing(text):
        return text
    return without_passing(text, bench.history(outcome.trial.id))


def _difference(usual: Outcome, other: Outcome, answers: Sequence[str], history: History) -> str:
    if signature(usual) == signature(other):
        first, second = (
            quoted(text, history) for text in _from_the_parting(history.answers, answers)
        )
        return f"The same input got different answers: {first} and {second}"
    first, second = (
        ", ".join(call_text(w.tool, json.loads(w.identity), history) for w in o.writes) or "none"
        for o in (usual, other)
    )
    tools = {w.tool for w in usual.writes} ^ {w.tool for w in other.writes}
    stateful = any(name in history.tools and history.tools[name].outlasts_trial for name in tools)
    hint = " (if your tools keep state, set `agent.reset`)" if stateful else ""
    return f"The same input led to different writes: {first} against {second}{hint}"


def _from_the_parting(ours: Sequence[str], theirs: Sequence[str]) -> tuple[str, str]:
    """A quotation is short, so it skips the turns and the sentences that the two share."""
    pairs = list(zip(ours, theirs, strict=False))
    first, second = next((pair for pair in pairs if pair[0] != pair[1]), pairs[-1])
    if max(len(first), len(second)) <= _QUOTED_WHOLE:
        return first, second
    start = 0
    for end in (found.end() for found in re.finditer(r"[.!?] +|\n", first)):
        if first[start:end] != second[start:end] or end >= min(len(first), len(second)):
            break
        start = end
    return first[start:], second[start:]
