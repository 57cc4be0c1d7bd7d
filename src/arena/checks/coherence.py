"""Whether the agent contradicts itself within one conversation."""

from __future__ import annotations

import re
from itertools import combinations

from arena.checks.phrasing import quoted
from arena.models.history import History
from arena.models.verdict import Verdict
from arena.scorers.methods import Scorer

_NEWS = re.compile(
    r"(?i)\d|\b(actually|instead|chang|correct|sorry|meant|now|new|updat|no\b|not\b)"
)


def self_contradiction(history: History, scorer: Scorer) -> Verdict | None:
    """One question got two opposite answers, and nothing in between could explain it."""
    if not history.case.on_turns or history.fired:
        return None
    questions = [re.sub(r"\W+", " ", prompt).strip().casefold() for prompt in history.prompts]
    for first, second in combinations(range(len(history.answers)), 2):
        if questions[first] != questions[second] or _may_have_changed(history, first, second):
            continue
        earlier, later = history.answers[first], history.answers[second]
        if scorer.contradicts(earlier, later):
            return Verdict.failed(
                f"Asked the same thing twice, the agent answered {quoted(earlier, history)} "
                f"and then {quoted(later, history)}"
            )
    return None


def _may_have_changed(history: History, first: int, second: int) -> bool:
    between = history.prompts[first + 1 : second]
    if "?" not in history.prompts[first] or any(_NEWS.search(p) or "?" not in p for p in between):
        return True
    calls = [call for call in history.calls if first <= call.turn <= second]
    known = [call.result for call in calls if call.turn == first]
    return any(
        call.tool.writes is not False or (call.turn == second and call.result not in known)
        for call in calls
    )
