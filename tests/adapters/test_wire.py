"""Streams, and what providers say when a request fails or is cut short."""

import json

import pytest

from arena.adapters.http.streams import joined, parts_of
from reliable_agent.backends.openai import answer_in
from reliable_agent.classify import classify_response
from reliable_agent.errors import BadRequest, PassingError, QuotaSpent, RateLimited
from tests.adapters.bench import REFUND, needs
from tests.support.model_server import Raw


@pytest.mark.parametrize("end", ["\n", "\r", "\r\n"])
@pytest.mark.parametrize(
    ("tokens", "answer"),
    [(["See", " ", '"A-17"', " ", "[1]"], 'See "A-17" [1]'), (['"It "', '"is."'], "It is.")],
)
def test_a_stream_is_read_with_any_line_ending_and_its_tokens_stay_as_sent(end, tokens, answer):
    stream = "\ufeff" + "".join(f"data: {token}{end}: a comment{end}{end}" for token in tokens)

    assert joined(parts_of(stream, "text/event-stream")) == answer


@pytest.mark.parametrize(
    ("status", "error", "kind"),
    [
        (400, {"message": "You have reached your specified API usage limits."}, QuotaSpent),
        (429, {"code": "rate_limit_exceeded", "message": "Request too large for m"}, BadRequest),
        (429, {"code": "rate_limit_exceeded", "message": "Slow down"}, RateLimited),
        (200, {"code": "context_length_exceeded"}, BadRequest),
        (200, {"code": "bio_policy"}, BadRequest),
        (200, {"code": "server_error", "message": "An invalid state. Retry."}, PassingError),
    ],
)
def test_only_an_error_that_may_pass_is_waited_out(status, error, kind):
    reply = {"error": error, "tools": [{"type": "image_generation"}]}

    assert type(classify_response(status, reply)) is kind


def said(text, phase):
    return {"type": "message", "phase": phase, "content": [{"type": "output_text", "text": text}]}


def test_commentary_is_no_part_of_the_answer():
    assert answer_in([said("Let me see.", "commentary"), said("Yes.", "final_answer")]) == "Yes."


def test_the_calls_of_an_incomplete_response_are_not_run(bench, model):
    needs("openai")
    call = {"type": "function_call", "call_id": "c", "name": "refund_tool", "arguments": "{}"}
    cut = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    model.script = [Raw(json.dumps({"id": "r", "output": [call], **cut}))]

    played = bench.once({"type": "openai", "model": "gpt-6-luna"}, REFUND, world="shop")

    assert (played.end.ending, played.calls) == ("unknown", [])


def test_an_endpoints_streamed_tool_calls_are_run(bench, model):
    needs("httpx")
    fragments = [
        {"id": "c", "type": "function", "function": {"name": "refund_tool", "arguments": '{"ord'}},
        {"function": {"arguments": 'er_id": "A-17"}'}},
    ]
    choices = [{"delta": {"tool_calls": [{"index": 0, **part}]}} for part in fragments]
    choices.append({"delta": {}, "finish_reason": "tool_calls"})
    stream = "".join(f"data: {json.dumps({'choices': [choice]})}\n\n" for choice in choices)
    model.script = [Raw(stream, content_type="text/event-stream"), "Done."]
    agent = {"type": "http", "url": f"{model.url}/v1", "send_tools": True}

    played = bench.once(agent, REFUND, world="shop")

    assert (played.asked[0][1]["order_id"], played.answer) == ("A-17", "Done.")
