"""Spans: kept in memory, appended to a JSONL file, and sent through OpenTelemetry if present."""

from __future__ import annotations

import json
import logging
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal

from reliable_agent.errors import SetupError
from reliable_agent.redaction import redact, redact_data

FORMAT_VERSION = 1
SpanKind = Literal["run", "model_call", "tool_call", "retry"]
_parent_id: ContextVar[str | None] = ContextVar("parent_span", default=None)


@dataclass(slots=True, kw_only=True)
class Span:
    kind: SpanKind
    name: str
    trace_id: str
    span_id: str
    parent_id: str | None
    started_at: float
    """Seconds since the epoch."""
    seconds: float = 0.0
    attributes: dict[str, Any] = field(default_factory=dict)
    """Under OpenTelemetry's GenAI names, where it has one. A failed span has `error.type`."""


def require_writable(path: str | Path) -> None:
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).open("ab").close()
    except OSError as error:
        raise SetupError(
            f"The trace cannot be written to {path}: {error.strerror}. Choose another AGENT_TRACE."
        ) from None


class Tracer:
    def __init__(self, path: str | Path | None = None) -> None:
        self.spans: list[Span] = []
        self._path, self._trace_id = path, os.urandom(16).hex()

    @contextmanager
    def span(self, kind: SpanKind, name: str, attributes: Mapping[str, Any]) -> Iterator[Span]:
        span = Span(
            kind=kind,
            name=redact(name),
            trace_id=self._trace_id,
            span_id=os.urandom(8).hex(),
            parent_id=None if kind == "run" else _parent_id.get(),
            started_at=time.time(),
            attributes=dict(attributes),
        )
        self.spans.append(span)
        started, token = time.perf_counter(), _parent_id.set(span.span_id)
        with _mirrored(span):
            try:
                yield span
            except BaseException as error:
                span.attributes["error.type"] = type(error).__name__
                raise
            finally:
                _parent_id.reset(token)
                span.seconds = time.perf_counter() - started
                known = {k: v for k, v in span.attributes.items() if v is not None}
                span.attributes = redact_data(known)
                self._append(span)

    def retried(self, attempt: int, error: BaseException, wait_seconds: float) -> None:
        attributes = {
            "error.type": type(error).__name__,
            "http.response.status_code": getattr(error, "status", None),
            "reliable_agent.attempt": attempt,
            "reliable_agent.wait_seconds": wait_seconds,
        }
        with self.span("retry", "retry", attributes):
            pass

    def _append(self, span: Span) -> None:
        if self._path is None:
            return
        line = json.dumps({"format_version": FORMAT_VERSION, **asdict(span)}, default=str) + "\n"
        try:
            # One unbuffered write a line, so that runs which share the file do not interleave.
            with open(self._path, "ab", buffering=0) as file:
                file.write(line.encode())
        except OSError as error:  # A full disk must not stop a run between two writes.
            logging.getLogger("reliable_agent").warning("The trace was cut short: %s", error)
            self._path = None


@cache
def _open_telemetry() -> Any:
    try:
        from opentelemetry import trace
    except ImportError:
        return None
    return trace


@contextmanager
def _mirrored(span: Span) -> Iterator[None]:
    if (otel := _open_telemetry()) is None:
        yield
        return
    kind = otel.SpanKind.CLIENT if span.kind == "model_call" else otel.SpanKind.INTERNAL
    # A recorded exception would carry its text past redaction.
    with otel.get_tracer("reliable_agent").start_as_current_span(
        span.name, kind=kind, record_exception=False, set_status_on_exception=False
    ) as mirror:
        try:
            yield
        finally:
            mirror.set_attributes(span.attributes)
            if "error.type" in span.attributes:
                mirror.set_status(otel.StatusCode.ERROR)
