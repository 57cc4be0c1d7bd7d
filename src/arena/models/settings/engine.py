"""The keys of `eval` that say how trials are executed."""

from __future__ import annotations

from pydantic import Field

from arena.models.fields import Section, Text


class EngineSettings(Section):
    concurrency: int = Field(8, ge=1, le=10_000, description="Trials under way at once.")
    timeout_seconds: float = Field(
        60, gt=0, description="The time for one trial, or with a `user`, for one turn."
    )
    workers: int | None = Field(None, ge=1, description="Worker processes. Chosen for you.")
    cluster: Text | None = Field(None, description="A Dask scheduler's address, or `local`.")
    memory_limit_mb: int = Field(4096, ge=64, description="A worker that grows past it is ended.")
    requests_per_minute: float | None = Field(
        None, gt=0, description="Start trials at a pace of this many turns a minute."
    )
