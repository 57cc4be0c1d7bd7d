"""A replay and a fault both write a stream from a whole reply, so the two forms must agree."""

import asyncio
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from arena.adapters.model_calls.usage import usage_in
from arena.adapters.proxies.model import sse
from arena.adapters.proxies.model.chat import Chat
from arena.adapters.proxies.model.messages import Messages
from arena.adapters.proxies.model.responses import Responses
from arena.adapters.transport.sse import frames
from tests.support.model_server import Call, Say
from tests.support.wire_formats import WRITERS

APIS = {"chat": Chat(), "responses": Responses(), "anthropic": Messages()}
REQUEST = {"stream_options": {"include_usage": True}}


async def read(data, size):
    async def chunks():
        for start in range(0, len(data), size):
            yield data[start : start + size]

    return [sse.event_in(frame) async for frame in frames(chunks())]


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    name=st.sampled_from(sorted(APIS)),
    text=st.text(min_size=1, max_size=30),
    arguments=st.lists(st.dictionaries(st.text(max_size=4), st.text(max_size=8)), max_size=3),
    size=st.integers(1, 200),
)
def test_a_reply_survives_a_stream_in_chunks_of_any_size(name, text, arguments, size):
    api, calls = APIS[name], [Call("refund", given) for given in arguments]
    for number, call in enumerate(calls):
        call.id = f"call_{number}"
    whole = WRITERS[name][0](Say(text, calls, thinking="Let me see."), "reply_1", "model")

    data = b"".join(map(sse.frame_of, api.stream(whole, REQUEST)))
    again = api.assemble(asyncio.run(read(data, size)))

    assert [(c.id, c.arguments) for c in api.calls(again)] == [(c.id, c.arguments) for c in calls]
    assert json.dumps(text) in json.dumps(again)
    assert usage_in(again) == usage_in(whole)


def test_calls_that_a_server_streams_under_one_index_stay_apart():
    def fragment(**call):
        return {"choices": [{"delta": {"tool_calls": [{"index": 0, **call}]}}]}

    events = [
        fragment(id="a", function={"name": "refund", "arguments": '{"order_id":'}),
        fragment(function={"arguments": ' "A-17"}'}),
        fragment(id="b", function={"name": "refund", "arguments": '{"order_id": "B-42"}'}),
    ]

    calls = Chat().calls(Chat().assemble(events))

    assert [call.arguments["order_id"] for call in calls] == ["A-17", "B-42"]
