"""Each real SDK, against a loopback server that speaks its wire format."""

import json
import os
import sys
from contextlib import contextmanager
from datetime import date

import pytest

from reliable_agent import Agent, AgentConfig, Price, ToolRegistry, catalog, errors
from reliable_agent.backends import make_backend
from reliable_agent.catalog import PROVIDERS, RETIREMENTS, retirement_notice
from reliable_agent.classify import classify_exception, classify_response
from reliable_agent.pricing import cost_usd
from reliable_agent.reliability import complete
from reliable_agent.transcript import Message, Request, Usage
from tests.support.model_server import SPENT_QUOTA, Call, Fail, ModelServer, Raw, Say

ADD = Call("math_add", a=2, b=3)


@pytest.fixture(params=["anthropic", "cohere", "openai", "openai_compatible"])
def provider(request):
    pytest.importorskip(PROVIDERS[request.param].extra)
    return request.param


@contextmanager
def served(provider, script, **config):
    added, tools = [], ToolRegistry()

    @tools.add(name="math.add")
    def add(a: int, b: int) -> int:
        added.append((a, b))
        return a + b

    with ModelServer(script) as server:
        os.environ.update(server.env)
        server.added = added
        yield Agent(make_backend(provider, "model-1"), tools, AgentConfig(**config)), server


def test_parallel_calls_to_a_dotted_tool_make_the_round_trip(provider):
    script = [Say("Adding.", [ADD, Call("math_add", a=1, b=1)]), "5 and 2.", "Still 5."]
    with served(provider, script) as (agent, server):
        result = agent.run("Add them.")
        agent.run("Sure?", after=result)

    assert (result.answer, result.stop_reason) == ("5 and 2.", "end_turn")
    assert (result.usage, result.cost_usd) == (Usage(40, 20), None)
    assert result.transcript[1].tool_calls[0].name == "math.add"
    system, _, asked, first, second, answer, again = server.requests[2].messages
    assert (system["content"], asked["content"]) == (agent.config.system_prompt, "Adding.")
    assert [call["id"] for call in asked["calls"]] == [first["id"], second["id"]]
    assert (first["name"], first["content"], second["content"]) == ("math_add", "5", "2")
    assert (answer["content"], again["content"]) == ("5 and 2.", "Sure?")


def test_names_that_would_collide_on_the_wire_stay_apart(provider):
    names, tools = ["a.b", "a_b", "a/b", "9 lives", "x" * 80], ToolRegistry()
    for name in names:
        tools.register(name, "", {}, lambda name=name: name)
    with served(provider, lambda s: "|".join(s.results) or [*map(Call, s.tools)]) as (agent, _):
        assert Agent(agent.backend, tools).run("Go.").answer == "|".join(names)


@pytest.mark.parametrize(
    "failure",
    [Fail(429), Fail(529), Fail(408), Fail(409), Say("Half", cut="drop"), Raw("<html>"), Raw("{}")],
    ids=["429", "529", "408", "409", "dropped", "html", "blank"],
)
def test_a_burst_of_passing_failures_is_outlasted(provider, failure, waits):
    with served(provider, [failure] * 3 + ["Done."]) as (agent, _):
        result = agent.run("Go.")

    assert (result.answer, result.steps) == ("Done.", 1)
    assert [span.kind for span in result.trace].count("retry") == 3


@pytest.mark.parametrize("retries", [0, 2])
def test_the_sdk_adds_no_retries_of_its_own(provider, retries, waits):
    busy = Fail(429, headers={"retry-after": "3600"})
    with served(provider, lambda _: busy, max_retries=retries) as (agent, server):
        result = agent.run("Go.")

    assert (len(server.requests), waits[:retries]) == (retries + 1, [60] * retries)
    assert (result.stop_reason, type(result.error)) == ("model_error", errors.RateLimited)


@pytest.mark.parametrize(
    ("failure", "kind"),
    [
        (SPENT_QUOTA, errors.QuotaSpent),
        (Fail(400, message="Your credit balance is too low"), errors.QuotaSpent),
        (Fail(401, message="Incorrect key: loopback-key-0001"), errors.BadKey),
        (Fail(404), errors.UnknownModel),
        (Fail(400), errors.BadRequest),
    ],
)
def test_a_fatal_failure_is_not_retried_and_shows_no_key(provider, failure, kind):
    with served(provider, [failure, "Done."]) as (agent, server):
        result = agent.run("Go.")

    assert (len(server.requests), type(result.error)) == (1, kind)
    assert "loopback-key" not in f"{result} {result.trace}"


def test_a_stall_times_out_and_is_retried(provider, waits):
    stall = Say("Late.", stall_seconds=600)
    with served(provider, lambda _: stall, timeout_seconds=0.05, max_retries=1) as (agent, _):
        result = agent.run("Go.")

    assert isinstance(result.error, errors.ModelTimeout)
    assert [span.kind for span in result.trace] == ["run", "model_call", "retry"]


@pytest.mark.parametrize("broken", ['{"a": 2, "b', "[2, 3]", '{"a": NaN, "b": "\\ud83d"}'])
def test_broken_arguments_go_back_to_the_model(provider, broken):
    with served(provider, [Call("math_add", broken), ADD, "5."]) as (agent, server):
        result = agent.run("Go.")

    assert json.loads(server.requests[1].results[0])["error"]["type"] == "invalid_arguments"
    assert (result.answer, server.added) == ("5.", [(2, 3)])


def test_a_cut_off_reply_is_no_answer_and_its_calls_do_not_run(provider):
    with served(provider, [Say("First I", [ADD], finish="length")]) as (agent, server):
        result = agent.run("Go.")

    assert (result.stop_reason, result.answer, server.added) == ("truncated", "First I", [])


def test_a_refusal_is_a_stop_reason(provider):
    if provider == "cohere":
        pytest.skip("Cohere has no finish reason for a refusal")
    with served(provider, [Say("No.", finish="refusal")]) as (agent, _):
        assert agent.run("Go.").stop_reason == "refusal"


def test_the_limit_on_the_wire_is_what_is_left_of_the_budget(provider):
    script = [Say(calls=[ADD], usage=(300, 100)), "5."]
    with served(provider, script, token_budget=1000) as (agent, server):
        agent.run("Go.")

    body = server.requests[1].body
    assert 150 < (body.get("max_tokens") or body["max_output_tokens"]) < 1000 - 400 - 400


def test_a_schema_for_the_reply_and_a_lone_surrogate_reach_the_server(provider):
    schema = {"type": "object", "properties": {"verdict": {"type": "string"}}}
    with served(provider, ["{}"]) as (agent, server):
        complete(agent.backend, Request([Message("user", "Judge \ud83d.")], schema=schema))

    assert '"verdict"' in json.dumps(server.requests[0].body)


@pytest.mark.parametrize("name", ["anthropic", "openai"])
def test_reasoning_is_sent_back_unchanged(name):
    pytest.importorskip(name)
    with served(name, [Say(calls=[ADD], thinking="hidden-thought"), "5."]) as (agent, server):
        agent.run("Go.")

    assert "hidden-thought" in json.dumps(server.requests[1].body)


def test_a_missing_key_or_sdk_says_what_to_do(monkeypatch):
    with pytest.raises(errors.SetupError, match="Set CO_API_KEY or COHERE_API_KEY"):
        make_backend("cohere")
    monkeypatch.setitem(sys.modules, "anthropic", None)
    with pytest.raises(errors.SetupError, match=r'pip install "\.\[anthropic\]"'):
        make_backend("claude", api_key="loopback-key-0001")


def test_an_sdk_error_is_recognised_through_a_frameworks_wrapper():
    openai = pytest.importorskip("openai")
    with ModelServer([SPENT_QUOTA]) as server, pytest.raises(RuntimeError) as caught:
        try:
            client = openai.OpenAI(base_url=f"{server.url}/v1", api_key="test", max_retries=0)
            client.responses.create(model="m", input="hello")
        except openai.OpenAIError as error:
            raise RuntimeError("the chain failed") from error

    assert isinstance(classify_exception(caught.value), errors.QuotaSpent)
    assert classify_exception(TimeoutError("a tool's own")) is None


def test_retry_after_may_be_a_date():
    error = classify_response(503, b"busy", {"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"})

    assert (type(error), error.retry_after_seconds) == (errors.PassingError, 0)


def test_a_price_is_listed_given_or_unknown():
    pytest.importorskip("genai_prices")
    usage = Usage(1000, 100)

    assert cost_usd(usage, "command-a-03-2025", "cohere") == pytest.approx(0.0035)
    assert cost_usd(usage, "claude-unheard-of", "anthropic") is None
    assert cost_usd(usage, "claude-unheard-of", price=Price(2, 10)) == pytest.approx(0.003)


def test_no_default_or_successor_has_an_end_date():
    advised = {p.default_model for p in PROVIDERS.values()}
    advised |= {retirement.successor for retirement in RETIREMENTS.values()}

    assert not advised & set(RETIREMENTS)
    assert "will be retired on 2027-01-14" in retirement_notice("gpt-4o", date(2027, 1, 13))
    assert "was retired" in retirement_notice("gpt-4o", date(2027, 1, 14))


def test_a_server_without_the_responses_api_is_pointed_to_the_other_backend():
    pytest.importorskip("openai")
    with served("openai", [Fail(404)]) as (agent, _):
        assert "use openai_compatible" in agent.run("Add.").detail


def test_the_table_of_retired_models_does_not_go_stale_in_silence():
    age_days = (date.today() - catalog.REVIEWED_ON).days

    assert age_days < 365, "Hold RETIREMENTS against the providers' pages, and set REVIEWED_ON."
