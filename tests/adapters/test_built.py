"""The agents that Arena builds from a config."""

import pytest

from arena.errors import ArenaError
from tests.adapters.bench import LOST, REFUND, needs, trial
from tests.support.model_server import Call, Fail, _Handler

needs("openai")


@pytest.fixture(params=["openai", "langchain_react"])
def agent(request):
    needs("langchain_openai" if request.param == "langchain_react" else "openai")
    return {"type": request.param, "model": "gpt-6-luna", "system_prompt": "Be brief."}


def test_it_uses_the_world_over_several_turns_and_is_shown_errors(bench, agent, model):
    played = bench.once(agent, "It is A-17.", "Refund it.", faults=[LOST], world="shop")

    assert model.requests[0].messages[0] == {"role": "system", "content": "Be brief."}
    assert model.requests[2].results == ["Error: ToolTimeout: refund_tool timed out"]
    assert [call.result["refund_id"] for call in played.writes] == ["R-1001", "R-1002"]
    assert played.steps == ["refund_tool"] * 2
    assert played.tokens == [(20, 10)] * 4
    assert played.model_calls[0].cost_usd > 0


def test_a_models_mistaken_calls_go_back_to_it(bench, agent, model):
    model.script = [Call("nothing"), Call("refund_tool", number=1), Call("note", text="Hi"), "Ok."]

    played = bench.once({**agent, "tools": [{"name": "note"}]}, REFUND, world="shop")

    assert [result[:5] for result in model.requests[-1].results] == ["Error", "Error", '{"sta']
    assert played.asked[-1] == ("note", {"text": "Hi"})
    assert played.answer == "Ok."


def test_a_request_that_arena_wrote_and_the_provider_rejects_is_unknown(bench, agent, model):
    model.script = lambda seen: Fail(400, message="unsupported parameter")

    played = bench.once(agent, REFUND)

    assert played.end.ending == "unknown"
    assert "unsupported parameter" in played.reason


def test_a_wrong_key_stops_the_run(bench, agent, model):
    model.script = lambda seen: Fail(401)

    assert bench.once(agent, REFUND).op == "halt"


def test_a_missing_key_is_named_before_any_trial(bench, agent):
    del bench.env["OPENAI_API_KEY"]

    with pytest.raises(ArenaError, match="OPENAI_API_KEY is not set"):
        bench.play(agent)


def test_a_claude_model_goes_to_anthropic(bench, model):
    needs("langchain_anthropic")

    played = bench.once({"type": "langchain_react", "model": "claude-sonnet-5-5"}, "It is A-17.")

    assert (model.requests[0].api, played.answer) == ("anthropic", "Your order is A-17.")


def test_assistants_run_on_responses_with_one_conversation_a_trial(bench, model):
    agent = {"type": "openai_assistants", "model": "gpt-4o"}

    _, second = bench.play(agent, trial("It is A-17.", "Which order?"), trial("Which order?"))

    first_turn, second_turn, other = (seen.body["conversation"] for seen in model.requests)
    assert first_turn == second_turn != other
    assert second.answer == "Which order is this about?"
    retirement, shutdown = bench.inventory.notices
    assert "gpt-4o" in retirement
    assert "Assistants API" in shutdown


def test_an_assistant_id_is_refused_with_the_reason(bench):
    with pytest.raises(ArenaError, match="shut the Assistants API down"):
        bench.play({"type": "openai_assistants", "assistant_id": "asst_1"})


def test_a_server_with_no_conversations_is_sent_the_whole_history(bench, model, monkeypatch):
    post = _Handler.do_POST

    def without_conversations(handler):
        handler.path = handler.path.replace("/conversations", "/nothing")
        post(handler)

    monkeypatch.setattr(_Handler, "do_POST", without_conversations)

    played = bench.once({"type": "openai"}, "It is A-17.", "Refund it.", world="shop")

    assert played.answer == "Order A-17 has been refunded."
    assert "conversation" not in model.requests[-1].body
