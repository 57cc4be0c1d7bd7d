"""Scoring a run that was imported from recordings."""

from __future__ import annotations

from dataclasses import replace

from arena.models.results.outcome import Outcome
from arena.models.results.report import ArenaReport, TrackResult
from arena.models.settings.track_name import TrackName
from arena.models.trials.trial import BASELINE
from arena.session.reporting import Scored, build_report
from arena.session.results import Exporter, track_result
from arena.session.session import Session
from arena.tracks import BaseTrack, Unmeasured
from arena.tracks.imported import RecordedConsistency, RecordedRecovery

_BETWEEN_PROGRESS = 100


def score_recorded(session: Session) -> ArenaReport:
    """A track that the recordings cannot measure was not asked for: a notice says why."""
    trials, outcomes = session.run.trials(), []
    session.progress.total = len(trials)
    for start in range(0, len(trials), _BETWEEN_PROGRESS):
        outcomes += session.play(trials[start : start + _BETWEEN_PROGRESS])
    exporter, scored = Exporter(session), []
    consistency = RecordedConsistency(TrackName.CONSISTENCY, session.run_context)
    if result := _result(consistency, outcomes, exporter):
        scored.append(Scored(consistency.name, outcomes, result))
    else:
        for outcome in outcomes:
            outcome.trial = replace(outcome.trial, track=BASELINE)
    recovery = RecordedRecovery(TrackName.TOOL_FAILURE, session.run_context)
    erred = recovery.rejudged(outcomes)
    if erred and (result := _result(recovery, erred, exporter)):
        # Its trials and their clips are counted once, above.
        result.failure_clips = [] if scored else result.failure_clips
        scored.append(Scored(recovery.name, [], result))
    return build_report(session, scored, exporter)


def _result(track: BaseTrack, outcomes: list[Outcome], exporter: Exporter) -> TrackResult | None:
    try:
        return track_result(track, track.score(outcomes), outcomes, exporter)
    except Unmeasured as reason:
        exporter.session.notices.append(f"There is no {track.name} score. {reason}")
        return None
