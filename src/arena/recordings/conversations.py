"""Putting spans together as conversations, in which each call and each message stands once."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from arena.models.trials import events as ev
from arena.recordings.dialects import as_common
from arena.recordings.messages import Called, Said, Step, Unawaited, fill, read_message
from arena.recordings.results import decoded
from arena.recordings.rows import Recording
from arena.recordings.spans import Span, messages_in

UNRECORDED = "(not recorded)"
"""The one argument of a call that was exported without content, so that no two look the same."""


def grouped(spans: Iterable[Span]) -> dict[str, list[Span]]:
    """By conversation where the spans name one, or else by trace. A copy of a span is dropped."""
    traces: dict[str, dict[str, Span]] = {}
    for span in spans:
        traces.setdefault(span.trace, {})[span.id] = span
    groups: dict[str, list[Span]] = {}
    for trace, members in traces.items():
        name = next((span.conversation for span in members.values() if span.conversation), trace)
        groups.setdefault(str(name), []).extend(members.values())
    return groups


def conversation_of(name: str, spans: list[Span]) -> Recording:
    spans = sorted(spans, key=lambda span: (span.start, -span.end))
    told, around = _Story(spans[0].start), _enclosing(spans)
    for span in spans:
        outer = around[span.trace, span.id]
        if outer and outer.kind == span.kind and (span.kind == "model" or outer.name == span.name):
            _merge(span, outer)
    spoken = {span.trace for span in spans if span.kind == "model" and span.input}
    answering = {span.trace for span in spans if span.kind == "model" and span.output}
    roots: dict[str, Span] = {}
    for span in spans:
        if span.kind == "other" and (span.input or span.output):
            roots.setdefault(span.trace, span)
    moments = [(span.start, False, span) for span in spans]
    moments += [(root.end, True, root) for root in roots.values() if root.trace not in answering]
    for _, is_end, span in sorted(moments, key=lambda moment: moment[:2]):
        if is_end:
            told.reply(span, messages_in(span.output, "assistant")[-1:], aloud=True)
        elif span.kind == "tool":
            told.tool(span)
        elif span.kind == "model":
            told.model(span, aloud=around[span.trace, span.id] is None)
        elif roots.get(span.trace) is span and span.trace not in spoken:
            told.request(span, aloud=True)
    took = told.ms(max(span.end for span in spans))
    return Recording(name, None, told.steps, model_calls=told.model_calls, took_ms=took)


def _enclosing(spans: list[Span]) -> dict[tuple[str, str], Span | None]:
    """For each span, the nearest call of a tool or a model that it lies within."""
    by_id = {(span.trace, span.id): span for span in spans}
    around: dict[tuple[str, str], Span | None] = {}
    for key in by_id:
        path, found = [], None
        while key not in around:
            around[key] = None  # Ends a loop of parents.
            path.append(key)
            parent = by_id.get(key := (key[0], by_id[key].parent))
            if parent is None or parent.kind != "other":
                found = parent
                break
        else:
            found = around[key]
        around.update(dict.fromkeys(path, found))
    return around


def _merge(inner: Span, outer: Span) -> None:
    """Two libraries each recorded one call. A tool that calls itself anew is another matter."""
    given = decoded(inner.input), decoded(outer.input)
    same_id = inner.call_id is not None and inner.call_id == outer.call_id
    if inner.kind == "tool" and None not in given and given[0] != given[1] and not same_id:
        return
    for field in ("input", "output", "call_id", "input_tokens", "output_tokens"):
        if getattr(outer, field) is None:
            setattr(outer, field, getattr(inner, field))
    inner.kind, inner.input, inner.output = "other", None, None


class _Story:
    def __init__(self, start: float) -> None:
        self.steps: list[Step] = []
        self.model_calls: list[ev.ModelCalled] = []
        self._start = start
        self._asked: list[Called] = []
        """What a model asked for, and no span has yet shown to run."""
        self._ran: dict[tuple[str, str], Span] = {}
        self._heard: dict[str, int] = {}
        """By trace, the length of the longest request."""

    def ms(self, moment: float) -> float:
        return round(max(moment - self._start, 0) * 1000, 3)

    def model(self, span: Span, *, aloud: bool) -> None:
        """A sub-agent's words are not `aloud`: they go to its caller, and not to the user."""
        self.request(span, aloud=aloud)
        tokens = span.input_tokens, span.output_tokens
        call = ev.ModelCalled(span.name, *tokens, error=span.error, at_ms=self.ms(span.end))
        self.model_calls.append(call)
        self.reply(span, messages_in(span.output, "assistant"), aloud=aloud)

    def request(self, span: Span, *, aloud: bool) -> None:
        """Each request repeats the ones before. Only what follows the model's last word is new."""
        if not (messages := messages_in(span.input, "user")):
            return
        own = max((at for at, one in enumerate(messages, 1) if _is_the_models(one)), default=0)
        opens = aloud and not self._heard and not self.steps
        steps = _read(messages if opens else messages[own:], self._asked)
        self._asked = [call for call in self._asked if not call.answered]
        if not aloud:
            return
        longest = self._heard.get(span.trace, 0)
        if opens:
            self.steps += steps
        elif not longest or (own and len(messages) > longest):
            said = (step for step in steps if isinstance(step, Said) and step.speaker == "user")
            self.steps += [replace(step, at_ms=self.ms(span.start)) for step in said]
        self._heard[span.trace] = max(longest, len(messages))

    def reply(self, span: Span, messages: list[Any], *, aloud: bool) -> None:
        for step in _read(messages, []):
            if isinstance(step, Said):
                if aloud and step.speaker == "assistant":
                    self.steps.append(replace(step, at_ms=self.ms(span.end)))
            elif step.call_id is None or step not in self._asked:
                step.at_ms = self.ms(span.end)
                self.steps.append(step)
                self._asked += [step] * (not step.answered)

    def tool(self, span: Span) -> None:
        if span.call_id is not None:
            twin = self._ran.get(key := (span.name, str(span.call_id)))
            if twin and span.start < twin.end:
                return
            self._ran[key] = span
        given, result, failed = decoded(span.input), span.output, span.error is not None
        arguments = given if isinstance(given, dict) else {"input": given} if given else {}
        if (call := self._awaiting(span, arguments)) is None:
            blank = given is None and result is None
            call = Called(span.name, {UNRECORDED: span.id} if blank else arguments, span.call_id)
            self.steps.append(call)
        if (message := tool_message(result)) is not None:
            result, failed = message.get("content"), failed or message.get("status") == "error"
        call.at_ms, call.ended_ms = self.ms(span.start), self.ms(span.end)
        if result is None and not failed:
            self._asked.append(call)  # The next request may hold the reply.
            call.answered = given is not None and not self._heard
        else:
            fill(call, span.error if result is None else result, flagged=failed)

    def _awaiting(self, span: Span, arguments: dict[str, Any]) -> Called | None:
        def likeness(at: int) -> tuple[bool, bool]:
            call = self._asked[at]
            return bool(span.call_id) and call.call_id == span.call_id, call.arguments == arguments

        fits = [n for n, c in enumerate(self._asked) if c.tool == span.name and not c.ended_ms]
        return self._asked.pop(max(fits, key=likeness)) if fits else None


def tool_message(output: Any) -> dict[str, Any] | None:
    """LangChain records a tool's reply as the message that carries it."""
    data = decoded(output)
    message = as_common(data) if isinstance(data, dict) else {}
    return message if message.get("role") == "tool" and "tool_call_id" in message else None


def _is_the_models(message: dict[str, Any]) -> bool:
    return message.get("role") == "assistant" or message.get("type") == "function_call"


def _read(messages: list[Any], awaiting: list[Called]) -> list[Step]:
    steps: list[Step] = [call for call in awaiting if not call.answered]
    known = len(steps)
    for message in messages:
        with suppress(Unawaited):  # The tool's own span has given that reply.
            read_message(message, steps, lenient=True)
    return steps[known:]
