"""Finding the conversations in a file or a folder, whatever its format."""

from __future__ import annotations

import re
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from arena.errors import ConfigError, nearest
from arena.files.json_file import json_rows
from arena.files.text import LARGEST_FILE_MB, decode, read_text
from arena.recordings.beginnings import without_beginnings
from arena.recordings.conversations import UNRECORDED, conversation_of, grouped
from arena.recordings.formats import formats
from arena.recordings.messages import Called
from arena.recordings.rows import Recording, read_recordings
from arena.recordings.spans import Span, first

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:  # Inspect packs its logs with Zstandard.
    from backports.zstd import ZstdError, zipfile

_ROWS = "rows"
_SUFFIXES = (".json", ".jsonl", ".ndjson", ".eval")
_VALUE_START = re.compile(r"\n(?=[{\[])")
_DEEPEST_WRAPPING = 8
_NAMED = 5
# What a reader raises on a record whose parts are not of the kind that its format gives them.
_MISSHAPEN = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)
_NO_CONTENT = (
    "{} of {} conversations were exported without their messages or their calls' arguments, so "
    "little could be checked. Record them with OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT="
    "span_only and OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental (OpenTelemetry), "
    "TRACELOOP_TRACE_CONTENT (OpenLLMetry), ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS "
    "(ADK) or AGENT_TRACE_CONTENT and AGENT_TRACE_MESSAGES (reliable_agent), or unset "
    "OPENINFERENCE_HIDE_INPUTS or LANGSMITH_HIDE_INPUTS and their _OUTPUTS."
)


@dataclass
class Export:
    recordings: list[Recording] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def read_export(path: Path, format_name: str | None = None) -> Export:
    """All that can be read. The notices name what could not."""
    if format_name and format_name not in (names := [_ROWS, *formats()]):
        raise ConfigError(f"--format: there is no {format_name!r}. {nearest(format_name, names)}")
    reader = _Reader(format_name)
    if path.is_dir():
        for file in sorted(path.rglob("*")):
            if file.suffix.lower() in _SUFFIXES and file.is_file():
                try:
                    reader.file(file)
                except ConfigError as error:
                    reader.broken.append(str(error).rstrip("."))
    else:
        reader.file(path)
    recordings = reader.finish()
    left = "; ".join(reader.broken[:_NAMED]) + "; and more" * (len(reader.broken) > _NAMED)
    if not recordings:
        raise ConfigError(_nothing_found(path, format_name, left))
    notices = [f"Left out as unreadable: {len(reader.broken)}. {left}."] if left else []
    if blank := sum(map(_lacks_content, recordings)):
        notices.append(_NO_CONTENT.format(blank, len(recordings)))
    return Export(recordings, notices)


class _Reader:
    def __init__(self, format_name: str | None) -> None:
        self.broken: list[str] = []
        self._only = format_name
        self._recordings: list[Recording] = []
        self._unnamed: list[Recording] = []
        """Those whose file does not say which task they are a trial of."""
        self._spans: list[Span] = []
        self._places: dict[str, str] = {}

    def file(self, path: Path) -> None:
        if self._only == _ROWS:
            self._recordings += read_recordings(path)
            return
        for number, (place, value) in enumerate(self._values(path)):
            if not number and not self._only and _is_row(value):
                self._recordings += read_recordings(path)
                return
            name = path.stem if place.endswith(":1") else f"{path.stem}-{place.split(':')[-1]}"
            if not self._search(value, place, name):
                self.broken.append(f"{place} is of no known format")

    def finish(self) -> list[Recording]:
        groups, self._spans = grouped(self._spans), []
        for name in list(groups):
            spans = groups.pop(name)
            place = self._places[spans[0].trace]
            try:
                found = conversation_of(name, spans)
            except _MISSHAPEN as error:
                self.broken.append(f"{place}, trace {name}: {error}")
                continue
            if found.steps or found.model_calls:
                self._unnamed.append(replace(found, source=place))
        return [*self._recordings, *without_beginnings(self._unnamed)]

    def _values(self, path: Path) -> Iterator[tuple[str, Any]]:
        if path.suffix.lower() == ".eval" and zipfile.is_zipfile(path):
            for name, text in _samples(path):
                yield from self._parsed(text, f"{path}/{name}")
        else:
            yield from self._parsed(read_text(path), str(path))

    def _parsed(self, text: str, name: str) -> Iterator[tuple[str, Any]]:
        """One JSON value, or else a value at each margin, so that a broken one spoils no other."""
        try:
            whole = list(islice(json_rows(text, name), 2))
        except ConfigError:
            whole = []
        if len(whole) == 1:
            yield f"{name}:{whole[0][0]}", whole[0][1]
            return
        start, line = 0, 1
        for end in [*(found.end() for found in _VALUE_START.finditer(text)), len(text)]:
            try:
                for offset, value in json_rows(text[start:end], name):
                    yield f"{name}:{line + offset - 1}", value
            except ConfigError as error:
                number, _, cause = str(error).removeprefix(f"{name}:").partition(":")
                self.broken.append(f"{name}:{line + int(number) - 1}:{cause.rstrip('.')}")
            start, line = end, line + text.count("\n", start, end)

    def _search(self, value: Any, place: str, name: str, depth: int = 0) -> bool:
        """Records are read wherever an export nests them. False if there is none."""
        if not isinstance(value, dict | list) or depth > _DEEPEST_WRAPPING:
            return False
        # A trace may repeat its input beside its spans, which tell more.
        if self._search(first(value, "observations", "spans"), place, name, depth + 1):
            return True
        try:
            found = self._read(value)
        except _MISSHAPEN as error:
            self.broken.append(f"{place}, {name}: {str(error).splitlines()[0]}")
            return True
        if isinstance(found, Recording):
            kept = self._recordings if found.task_id else self._unnamed
            kept.append(replace(found, task_id=found.task_id or name, source=place))
            return True
        if found:
            self._spans.append(found)
            self._places.setdefault(found.trace, place)
            value = value.get("child_runs") or [] if isinstance(value, dict) else []
        parts = value.items() if isinstance(value, dict) else enumerate(value, 1)
        inner = [(key, part) for key, part in parts if key not in ("observations", "spans")]
        held = [self._search(part, place, f"{name}-{key}", depth + 1) for key, part in inner]
        return bool(found) or any(held)

    def _read(self, value: Any) -> Span | Recording | None:
        for name, known in formats().items():
            if self._only in (None, name) and known.recognises(value):
                return known.read(value)
        return None


def _is_row(value: Any) -> bool:
    row = value[0] if isinstance(value, list) and value else value
    return isinstance(row, dict) and "task_id" in row and not formats()["tau-bench"].recognises(row)


def _samples(path: Path) -> Iterator[tuple[str, str]]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = {m.filename: m for m in archive.infolist() if m.filename[:8] == "samples/"}
            if sum(member.file_size for member in members.values()) > LARGEST_FILE_MB * 2**20:
                raise ConfigError(f"{path}: the samples are over {LARGEST_FILE_MB} MB. Split it.")
            yield from ((name, decode(archive.read(name), name)) for name in members)
    except (zipfile.BadZipFile, zlib.error, ZstdError, RuntimeError, EOFError) as error:
        raise ConfigError(
            f"{path}: it cannot be unpacked ({error}). Use `inspect log convert --to json`."
        ) from None


def _lacks_content(recording: Recording) -> bool:
    calls = (step for step in recording.steps if isinstance(step, Called))
    empty = bool(recording.model_calls) and not recording.steps
    return empty or any(UNRECORDED in call.arguments for call in calls)


def _nothing_found(path: Path, format_name: str | None, left: str) -> str:
    sought = {name: known.LOOKS_FOR for name, known in formats().items()}
    sought[_ROWS] = "rows with task_id, and messages or passed"
    lines = [f"  {name}: {what}" for name, what in sought.items() if format_name in (None, name)]
    cause = f" {left}." if left else ""
    return "\n".join([f"{path}: no conversation was found.{cause} Looked for:", *lines])
