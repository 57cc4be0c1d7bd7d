"""A provider's trouble is not the agent's failure, and the agent's failure is not an outage."""

import socket
import sys

import pytest

from arena.adapters.model_calls.usage import cost_of, usage_in
from arena.adapters.registry import adapter_class
from arena.config import load_config
from arena.errors import MissingExtra
from arena.intercept.toolbox import Toolbox
from arena.models.trials.trial import Fault
from reliable_agent.transcript import Usage
from tests.adapters.bench import needs, trial
from tests.support.model_server import SPENT_QUOTA, Fail

AGENT = {"type": "custom", "entry_point": "agent::run"}
ASKING = """
    import openai

    def ask(prompt, model="gpt-6-luna", retries=0):
        client = openai.OpenAI(max_retries=retries)
        messages = [{"role": "user", "content": prompt}]
        reply = client.chat.completions.create(model=model, messages=messages)
        return reply.choices[0].message.content
    """
APOLOGISING = """
    def run(prompt):
        try:
            return ask(prompt)
        except Exception:
            return "Sorry, something went wrong."
    """


@pytest.fixture
def asking(bench):
    needs("openai")
    return lambda source="run = ask": bench.write(ASKING, source)


@pytest.fixture
def dead_url():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"


def test_a_custom_agents_tokens_are_counted(bench, asking):
    asking()

    assert bench.once(AGENT, "Hello").tokens == [(20, 10)]


@pytest.mark.parametrize(
    ("failure", "op"), [(Fail(401), "halt"), (SPENT_QUOTA, "halt"), (Fail(529), "later")]
)
def test_an_outage_is_seen_though_the_agent_catches_it(bench, model, asking, failure, op):
    asking(APOLOGISING)
    model.script = [failure]

    played = bench.once(AGENT, "Hello")

    assert (played.op, played.answers) == (op, [])


def test_a_gateway_whose_address_has_no_version_is_followed_too(bench, model, asking):
    asking("""
        def run(prompt):
            try:
                return openai.OpenAI().responses.create(model="house", input=prompt).output_text
            except Exception:
                return "Sorry, something went wrong."
        """)
    bench.env["OPENAI_BASE_URL"] = model.url
    model.script = [Fail(401)]

    assert bench.once(AGENT, "Hello").op == "halt"


def test_an_agent_that_falls_back_to_another_model_is_left_alone(bench, model, asking):
    asking("""
        def run(prompt):
            try:
                return ask(prompt, "retired")
            except openai.NotFoundError:
                return ask(prompt)
        """)
    model.script = [Fail(404, "model_not_found"), "Hello."]

    assert bench.once(AGENT, "Hello").answer == "Hello."


def test_a_long_retry_after_pauses_the_run_and_does_not_time_the_trial_out(bench, model, asking):
    asking("def run(prompt): return ask(prompt, retries=2)")
    model.script = [Fail(429, headers={"retry-after": "50"})]

    played = bench.once(AGENT, "Hello")

    assert (played.op, played.wait_s, played.fired) == ("later", 50, [])


def test_an_endpoint_that_never_answered_is_given_up_on_soon(bench, asking, dead_url):
    asking()
    bench.env["OPENAI_BASE_URL"] = dead_url

    attempts = bench.play(AGENT, *[trial("Hello")] * 3)

    assert [attempt.op for attempt in attempts] == ["later", "later", "halt"]
    assert dead_url in attempts[-1].reason


def test_an_injected_fault_in_an_sdks_exception_class_is_no_outage(bench, asking):
    asking("""
        def search(): return "found"
        def run(prompt): return search()
        """)
    search = {"name": "search", "writes": False, "raises": "openai.APIConnectionError"}
    agent = {**AGENT, "tools": [search]}

    played = bench.once(agent, "Hello", faults=[Fault("error", "search")])

    assert (played.op, played.end.ending) == (None, "crash")


def test_the_agents_own_errors_are_no_outage(bench, model, asking):
    asking("""
        def run(prompt):
            if prompt == "database":
                raise ConnectionError("401 Unauthorized: invalid API key")
            if prompt == "stored":
                return ask(prompt)
            try:
                raise openai.APITimeoutError(None)
            except openai.APITimeoutError:
                return misspelt
        """)
    model.script = [Fail(404, message="Previous response with id 'resp_1' not found")]

    histories = bench.play(AGENT, trial("database"), trial("stored"), trial("handler"))

    assert [(history.op, history.end.ending) for history in histories] == [(None, "crash")] * 3


def test_a_wrong_key_is_seen_with_no_sdk_but_only_at_a_models_address(bench, model):
    bench.write("""
        import os, urllib.request

        def run(path):
            url = os.environ["OPENAI_BASE_URL"] + path
            return urllib.request.urlopen(url, b'{"messages": []}').read().decode()
        """)
    model.script = [Fail(401)] * 2

    at_model, elsewhere = bench.play(AGENT, trial("/chat/completions"), trial("/sms/v1/messages"))

    assert (at_model.op, elsewhere.op, elsewhere.end.ending) == ("halt", None, "crash")


@pytest.mark.parametrize(
    ("agent", "module", "extra"),
    [
        ({"type": "langchain_react"}, "langchain_core", "langchain"),
        ({"type": "openai_assistants"}, "openai", "openai"),
        ({"type": "openai_agents", "entry_point": "a::b"}, "agents.run", "openai-agents"),
        ({"type": "pydantic_ai", "entry_point": "a::b"}, "pydantic_ai.capabilities", "pydantic-ai"),
        ({"type": "crewai", "entry_point": "a::b"}, "crewai", "crewai"),
        ({"type": "strands", "entry_point": "a::b"}, "strands.agent", "strands"),
        ({"type": "http", "url": "http://127.0.0.1/v1"}, "httpx", "http"),
    ],
)
def test_a_missing_extra_gives_its_install_command(monkeypatch, agent, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.setattr("arena.adapters.model_calls.traffic.listen", lambda: None)
    config = load_config({"agent": {"name": "Agent", **agent}})

    with pytest.raises(MissingExtra) as missing:
        adapter_class(config.agent.type, config.folder)(
            config, Toolbox(config.agent, config.folder)
        )

    assert f'pip install ".[{extra}]"' in str(missing.value)


def test_a_stated_price_covers_a_dated_name_and_no_other_model():
    prices = {"prices": {"house": {"input": 1, "output": 2}}}
    config = load_config({"agent": {"name": "A", "type": "openai"}, "eval": prices})
    names = ("house", "house-2026-01-05", "house-mini", "house-mini-2026-01-05")

    assert [cost_of(config, name, Usage(10**6, 10**6)) for name in names] == [3, 3, None, None]


def test_anthropics_cached_tokens_are_added_to_its_input():
    counts = {"input_tokens": 5, "output_tokens": 2, "cache_read_input_tokens": 100}

    assert usage_in({"usage": counts}) == Usage(105, 2, 100)
