"""Playing and scoring a run's tracks."""

from __future__ import annotations

import json
from contextlib import nullcontext

from arena.models.results.outcome import Outcome
from arena.models.results.report import ArenaReport
from arena.session.imported_runs import score_recorded
from arena.session.opening import track_classes
from arena.session.preview import baseline_estimate, preview_track, warnings
from arena.session.reporting import Scored, build_report
from arena.session.results import Exporter, track_result
from arena.session.session import Session
from arena.tracks import BaseTrack, Unmeasured


def run_tracks(session: Session) -> ArenaReport:
    """Plan, play and score every track. The report is stored, also if the run stops early."""
    tracks = _tracks(session)
    session.notices += warnings(tracks, session.run_context)
    session.observer.started(session.run.id, session.run.masker.data(list(session.notices)))
    exporter = Exporter(session)
    due = {track.name: preview_track(track).trials for track in tracks}
    scored: dict[str, Scored] = {}
    untold = [track.name for track in tracks]
    session.progress.total = sum(due.values()) + baseline_estimate(tracks)
    # Consistency goes first, since its trials are the clean ones that the others plan from.
    for track in sorted(tracks, key=lambda track: track.name != "consistency"):
        session.progress.track = track.name
        del due[track.name]
        scored[track.name] = _score(track, _play(session, track, sum(due.values())), exporter)
        while untold and untold[0] in scored:
            if result := scored[untold.pop(0)].result:
                session.observer.track_done(result, session.run.masker)
    session.run.save_document("coverage", json.dumps({t.name: t.coverage for t in tracks}))
    return build_report(session, [scored[track.name] for track in tracks], exporter)


def score_stored(session: Session) -> ArenaReport:
    """Score the trials that the run holds, planning none."""
    if session.run.inventory.recorded:
        return score_recorded(session)
    outcomes = session.play(session.run.trials())
    exporter, scored = Exporter(session), []
    coverage = session.run.document("coverage") or {}
    tracks = _tracks(session)
    session.notices += warnings(tracks, session.run_context)
    for track in tracks:
        track.coverage = coverage.get(track.name, {})
        own = [outcome for outcome in outcomes if outcome.trial.track == track.name]
        scored.append(_score(track, own or Unmeasured("The run holds no trial of it."), exporter))
    return build_report(session, scored, exporter)


def _tracks(session: Session) -> list[BaseTrack]:
    return [kind(name, session.run_context) for name, kind in track_classes(session.config).items()]


def _play(session: Session, track: BaseTrack, due_later: int) -> list[Outcome] | Unmeasured:
    outcomes: list[Outcome] = []
    try:
        for wave in track.waves():
            own = sum(trial.track == track.name for trial in wave)
            if own:
                session.progress.total = session.progress.done + len(wave) + due_later
            outcomes += [o for o in session.play(wave) if o.trial.track == track.name]
    except Unmeasured as reason:
        if not session.stopped:
            return reason
    if session.stopped and not outcomes:
        return Unmeasured("The run stopped before this track.")
    return outcomes


def _score(track: BaseTrack, played: list[Outcome] | Unmeasured, exporter: Exporter) -> Scored:
    if isinstance(played, Unmeasured):
        return Scored(track.name, [], None, str(played))
    session = exporter.session
    judged = session.run_context.scorer.method == "llm" or track.name == "memory_drift"
    slow = (
        "the judge"
        if judged and session.run_context.judge
        else "the local models" * session.run_context.scorer.slow
    )
    try:
        with session.waiting_on(slow) if slow else nullcontext():
            score = track.score(played)
    except Unmeasured as reason:
        return Scored(track.name, played, None, str(reason))
    session.notices += track.notices
    return Scored(track.name, played, track_result(track, score, played, exporter))
