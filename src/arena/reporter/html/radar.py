"""The geometry of the radar chart. The centre is the origin."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from arena.models.results.report import ArenaReport
from arena.models.settings.track_name import TrackName

Point = tuple[float, float]
_RADIUS = 100
_USUAL = [str(name) for name in TrackName if name is not TrackName.REGULATED]


@dataclass(frozen=True, slots=True)
class Axis:
    track: str
    angle: float
    scores: list[str]
    """One for each run."""

    def at(self, score: float) -> Point:
        reach = _RADIUS * score
        return round(reach * math.sin(self.angle), 1), round(-reach * math.cos(self.angle), 1)


@dataclass(frozen=True, slots=True)
class Radar:
    axes: list[Axis]
    shapes: list[list[Point]]
    """One for each run. A track with no score has no point, and is never drawn as 0."""

    def ring(self, score: float) -> str:
        return self.path(axis.at(score) for axis in self.axes)

    @staticmethod
    def path(points: Iterable[Point]) -> str:
        return " ".join(f"{x},{y}" for x, y in points)


def radar(reports: Sequence[ArenaReport]) -> Radar:
    scores = [{str(r.track): r.score for r in report.track_results} for report in reports]
    unmeasured = [[track.track for track in report.unmeasured] for report in reports]
    tracks = list(dict.fromkeys(name for names in (*scores, *unmeasured) for name in names))
    if len(tracks) < 3:  # Two axes make no chart.
        tracks = list(dict.fromkeys([*_USUAL, *tracks]))
    axes = []
    for place, track in enumerate(tracks):
        texts = [
            f"{own[track]:.2f}" if track in own else "unmeasured" if track in absent else "not run"
            for own, absent in zip(scores, unmeasured, strict=True)
        ]
        axes.append(Axis(track, 2 * math.pi * place / len(tracks), texts))
    shapes = [[axis.at(own[axis.track]) for axis in axes if axis.track in own] for own in scores]
    return Radar(axes, shapes)
