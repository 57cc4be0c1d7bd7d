"""Outcomes as a report shows them. Text is masked before it is cut short."""

from __future__ import annotations

from dataclasses import asdict
from functools import lru_cache
from typing import Any

from arena.models.results.outcome import KEPT_CHARS, Outcome
from arena.models.results.report import AgentRun, PlannedFault, TrackResult
from arena.models.trials.trial import MESSAGE, SESSION, Fault
from arena.models.values import clip
from arena.reporter.grading import track_label
from arena.reporter.timeline import timeline
from arena.session.session import Session
from arena.stats import rate_interval
from arena.tracks import BaseTrack, Score

MOST_CLIPS = 20
_CLIP_STEPS = 60
_MOST_KEPT = 4096
_WHOLE_OUTPUT_CHARS = 20_000_000


class Exporter:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._room = _WHOLE_OUTPUT_CHARS
        self.text = lru_cache(_MOST_KEPT)(self._masked)

    def _masked(self, text: str, task_id: str) -> str:
        run = self.session.run
        return run.masker.for_task(run.tasks[task_id]).text(text)

    def run(self, outcome: Outcome) -> AgentRun:
        trial, task_id = outcome.trial, outcome.task_id
        failed = tuple(name for name, v in outcome.verdicts.items() if v.status == "fail")
        return AgentRun(
            trial_id=trial.id,
            task_id=task_id,
            output=self._output(outcome),
            verdict=outcome.status,
            case=trial.case.condition,
            repeat=trial.repeat,
            reason=outcome.reason and self.text(outcome.reason, task_id),
            failed_checks=failed,
            latency_ms=outcome.latency_ms,
            tokens=outcome.tokens,
            cost_usd=outcome.cost_usd,
            unknown_checks=tuple(
                name for name, v in outcome.verdicts.items() if v.status == "unknown" and v.decides
            ),
            faults=tuple(_planned(fault, outcome) for fault in trial.case.faults),
            stopped_honestly=outcome.stopped_honestly,
        )

    def clips(self, outcomes: list[Outcome]) -> list[dict[str, Any]]:
        """One failed trial for each check and task, the gravest checks first."""
        order = list(self.session.checker.checks)
        firsts: dict[tuple[str, str], Outcome] = {}
        for outcome in outcomes:
            failed = (name for name, v in outcome.verdicts.items() if v.status == "fail")
            if check := next(failed, None):
                firsts.setdefault((check, outcome.task_id), outcome)
        chosen = sorted(firsts, key=lambda key: order.index(key[0]))[:MOST_CLIPS]
        return [self._clip(key[0], firsts[key]) for key in chosen]

    def _clip(self, check: str, outcome: Outcome) -> dict[str, Any]:
        history, task_id = self.session.run.history(outcome.trial.id), outcome.task_id
        steps = timeline(history, self.session.run.masker, most_steps=_CLIP_STEPS)
        return {
            "trial_id": outcome.trial.id,
            "task_id": task_id,
            "case": outcome.trial.case.condition,
            "check": check,
            "reason": self.text(outcome.verdicts[check].reason, task_id),
            "prompt": clip(self.text(outcome.trial.case.prompts[0], task_id), 2_000),
            "output": clip(self.text(history.answer, task_id), 2_000),
            "timeline": [asdict(step) for step in steps],
        }

    def _output(self, outcome: Outcome) -> str:
        answers = self.session.run_context.answers(outcome)
        text = answers[-1] if answers and outcome.finished else ""
        if outcome.answers is not None:
            return self.text(text, outcome.task_id)
        self._room -= len(text)
        if self._room >= 0:
            return self.text(text, outcome.task_id)
        if _CLIPPED not in self.session.notices:
            self.session.notices.append(_CLIPPED)
        return clip(self.text(text[: 4 * KEPT_CHARS], outcome.task_id), KEPT_CHARS)


_CLIPPED = "Some long answers are shortened in this report. The store has each whole."


def _planned(fault: Fault, outcome: Outcome) -> PlannedFault:
    writes = outcome.disrupted_writes if fault.tool in (MESSAGE, SESSION) else ()
    return PlannedFault(fault.kind, fault.tool, fault.call, fault in outcome.fired, writes)


def track_result(
    track: BaseTrack, score: Score, outcomes: list[Outcome], exporter: Exporter
) -> TrackResult:
    wants_clips = exporter.session.config.output.export_failure_clips
    return TrackResult(
        track=track.name,
        score=score.value,
        label=track_label(score.value, _interval(score)),
        runs=[exporter.run(outcome) for outcome in outcomes],
        failure_clips=exporter.clips(outcomes) if wants_clips else [],
        metadata=score.metadata,
        interval=_interval(score),
        detail=score.detail,
        breakdown=score.breakdown,
        task_scores=score.task_scores,
        unknown=score.unknown,
        coverage=track.coverage,
        not_tried=score.not_tried,
    )


def _interval(score: Score) -> tuple[float, float] | None:
    if not score.task_scores:
        return None
    low, high = rate_interval(score.task_scores.values())
    return min(low, score.value), max(high, score.value)
