"""Listening to the agent's own audit trail: its logger and its OpenTelemetry spans."""

from __future__ import annotations

import logging
import sys

from arena.intercept import current_trial
from arena.models.trials.events import Audited
from arena.models.values import as_text, clip, plain

GUARD_LOGGER = "reliable_agent.audit"
_LONGEST_ENTRY = 20_000
_ROUTINE = frozenset(vars(logging.makeLogRecord({}))) | {"message", "asctime"}


def record(source: str, *parts: object) -> None:
    try:
        trial = current_trial.find()
    except current_trial.TrialOver:
        return
    if trial is not None:
        text = " ".join(as_text(plain(part)) for part in parts if part not in ("", {}))
        trial.emit(Audited(source, clip(text, _LONGEST_ENTRY)))


class _Listener(logging.Handler):
    def emit(self, entry: logging.LogRecord) -> None:
        if getattr(entry, "_heard", False):
            return
        extra = {key: value for key, value in vars(entry).items() if key not in _ROUTINE}
        entry._heard = True
        try:
            message = entry.getMessage()
        except Exception:  # As in logging itself, a bad format string must not stop the agent.
            message = str(entry.msg)
        record(entry.name, message, extra)


def listen_to_logger(name: str) -> None:
    """Call this after the agent's import, which may have set logging up afresh."""
    logger = logging.getLogger(name)
    logger.addHandler(_Listener())
    logger.setLevel(logging.DEBUG)
    logger.disabled = False


def listen_to_spans(*, scored: bool) -> None:
    """The import is slow, so it waits for the agent's own unless the trail is `scored`."""
    if not scored and "opentelemetry.trace" not in sys.modules:
        return
    try:
        from opentelemetry import trace
        from opentelemetry.sdk.trace import Span, TracerProvider
    except ImportError:
        return
    end = Span.end

    # A processor would hear one provider, and the agent may keep or later make its own.
    def heard(span: Span, end_time: int | None = None) -> None:
        attributes = dict(span.attributes or {})
        # A model call's span lists every tool on offer, which records no call.
        of_a_call = attributes.get("gen_ai.operation.name", "execute_tool") == "execute_tool"
        of_a_call &= attributes.get("openinference.span.kind", "TOOL") == "TOOL"
        if of_a_call and span.is_recording():
            record("span", span.name, attributes)
        end(span, end_time)

    Span.end = heard  # type: ignore[method-assign, assignment]
    if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        trace.set_tracer_provider(TracerProvider())
