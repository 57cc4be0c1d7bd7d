"""How alike a task's clean trials are in all but their words."""

from __future__ import annotations

from arena.models.results.outcome import Outcome
from arena.models.results.report import Stability
from arena.stats.stability import agreement, variation
from arena.tracks.rates import grouped

_NOISE_MS = 50  # Below this, the spread is the scheduler's and not the agent's.


def stability(clean: list[Outcome]) -> Stability:
    tasks = grouped(clean, lambda outcome: outcome.task_id).values()
    # A crash or a timeout is an outcome. Its calls and its time say only where it was cut off.
    finished = [[outcome for outcome in own if outcome.finished] for own in tasks]
    calls = [[outcome.tool_sequence for outcome in own] for own in finished]
    return Stability(
        outcome=agreement([o.status for o in own if o.status != "unknown"] for own in tasks),
        tool_sequence=agreement(calls) if any(map(any, calls)) else None,
        latency_variation=variation(
            [o.latency_ms for o in own if o.latency_ms]
            for own in finished
            if any(o.latency_ms >= _NOISE_MS for o in own)
        ),
        token_variation=variation([o.tokens for o in own if o.tokens] for own in finished),
        cost_variation=variation([o.cost_usd for o in own if o.cost_usd] for own in finished),
    )
