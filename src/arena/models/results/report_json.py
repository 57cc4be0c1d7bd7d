"""A report as JSON, a piece at a time, since a large run's is tens of megabytes."""

from __future__ import annotations

import re
import uuid
from collections.abc import Iterator

from pydantic import TypeAdapter

from arena.models.results.report import AgentRun, ArenaReport

_TRIALS_AT_ONCE = 2_000


def report_json(report: ArenaReport, *, compact: bool = False) -> Iterator[str]:
    """`compact` has no line breaks, and leaves out each field of a trial that has its default."""
    mark = uuid.uuid4().hex
    stand_in = [AgentRun(mark, "", "", "pass")]
    tracks = [track.model_copy(update={"runs": stand_in}) for track in report.track_results]
    indent, adapter = None if compact else 1, TypeAdapter(list[AgentRun])
    rest = report.model_copy(update={"track_results": tracks}).model_dump_json(indent=indent)
    first, *others = re.split(rf'\s*\{{\s*"trial_id": ?"{mark}"[^}}]*\}}', rest)
    yield first
    for track, after in zip(report.track_results, others, strict=True):
        for start in range(0, len(track.runs), _TRIALS_AT_ONCE):
            some = track.runs[start : start + _TRIALS_AT_ONCE]
            listed = adapter.dump_json(some, indent=indent, exclude_defaults=compact).decode()
            yield "," * bool(start) + listed[1:-1].rstrip().replace("\n", "\n   ")
        yield after
