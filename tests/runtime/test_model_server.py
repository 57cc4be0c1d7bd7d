"""Many tests stand on the loopback server, so the real SDKs must accept what it says."""

import pytest

from tests.support.model_server import Call, ModelServer, Say

HELLO = [{"role": "user", "content": "hello"}]
BOTH = Say("On it.", [Call("refund", order_id="A-17")])


def test_the_openai_sdk_assembles_both_kinds_of_stream():
    openai = pytest.importorskip("openai")
    with ModelServer([BOTH, BOTH, Say("abcdef", cut="clean")]) as server:
        client = openai.OpenAI(base_url=f"{server.url}/v1", api_key="test")
        with client.chat.completions.stream(model="m", messages=HELLO) as stream:
            message = stream.get_final_completion().choices[0].message
        with client.responses.stream(model="m", input="hello") as stream:
            response = stream.get_final_response()
        cut = list(client.chat.completions.create(model="m", messages=HELLO, stream=True))

    assert message.content == response.output_text == "On it."
    assert message.tool_calls[0].function.arguments == '{"order_id": "A-17"}'
    assert "".join(chunk.choices[0].delta.content or "" for chunk in cut) == "abc"


def test_the_anthropic_sdk_assembles_a_stream():
    anthropic = pytest.importorskip("anthropic")
    with ModelServer([BOTH]) as server:
        client = anthropic.Anthropic(base_url=server.url, api_key="test")
        with client.messages.stream(model="m", max_tokens=50, messages=HELLO) as stream:
            message = stream.get_final_message()

    assert (message.content[0].text, message.content[1].input) == ("On it.", {"order_id": "A-17"})


@pytest.mark.parametrize("link", ["conversation", "previous_response_id"])
def test_a_script_sees_the_history_that_the_server_keeps(link):
    openai = pytest.importorskip("openai")

    def script(seen):
        return f"{seen.prompt}: {seen.results}" if seen.results else Call("refund")

    with ModelServer(script) as server:
        client = openai.OpenAI(base_url=f"{server.url}/v1", api_key="test")
        kept = {"conversation": client.conversations.create().id} if link == "conversation" else {}
        first = client.responses.create(model="m", input="hello", **kept)
        result = {
            "type": "function_call_output",
            "call_id": first.output[0].call_id,
            "output": "ok",
        }
        second = client.responses.create(model="m", input=[result], **(kept or {link: first.id}))

    assert second.output_text == "hello: ['ok']"


def test_the_cohere_sdk_reads_a_stream():
    cohere = pytest.importorskip("cohere")
    with ModelServer([BOTH]) as server:
        client = cohere.ClientV2("test", base_url=server.url)
        events = list(client.chat_stream(model="m", messages=HELLO))

    pieces = [e.delta.message.tool_calls for e in events if e.type == "tool-call-delta"]
    assert "".join(piece.function.arguments for piece in pieces) == '{"order_id": "A-17"}'
    assert events[-1].delta.finish_reason == "TOOL_CALL"
