import json
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from arena.models.trials.trial import MODEL, Fault
from tests.proxies.sdk_agents import API_ERRORS, APIS, KEY, talk
from tests.support.model_server import SPENT_QUOTA, Call, Fail, ModelServer, Raw, Say

httpx = pytest.importorskip("httpx")

ANSWER = "Order A-17 has been refunded in full today."
REFUND, STATUS = Call("refund", order_id="A-17"), Call("status", order_id="A-17")
TOOLS = {
    "refund": lambda order_id: {"refund_id": "R-1"},
    "status": lambda order_id: {"order_status": "paid"},
}
DECLARED = [{"name": "refund", "writes": True}, {"name": "status", "writes": False}]
CHAT = {"model": "m", "messages": [{"role": "user", "content": "Go"}]}
every_api = pytest.mark.parametrize("api", APIS)
streamed_or_not = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


def before(url):
    return {"openai_url": f"{url}/v1", "anthropic_url": url}


@pytest.fixture(scope="module")
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture
def model(server):
    server.requests.clear()
    return server


@pytest.fixture(scope="module")
def stage(stage_for, server):
    return stage_for(model_proxy=before(server.url), tools=DECLARED, allow_real_writes=True)


def post(seat, body=CHAT, path="chat/completions"):
    return httpx.post(f"{seat['OPENAI_BASE_URL']}/{path}", json=body, timeout=60)


@every_api
@streamed_or_not
def test_calls_tokens_and_cost_are_recorded_and_the_key_is_not(stage, model, api, stream):
    model.script = [Say("Checking.", [STATUS, REFUND], thinking="hm"), Say(ANSWER, usage=(50, 7))]
    with stage.trial() as seat:
        assert talk(api, seat, stream=stream, tools=TOOLS) == ANSWER

    first, last = seat.history.model_calls
    assert (first.ordinal, last.ordinal, last.input_tokens, last.output_tokens) == (1, 2, 50, 7)
    assert last.cost_usd == pytest.approx((50 * 0.10 + 7 * 0.50) / 1e6)
    assert "model_bad_arguments" in set(first.can_suffer) - set(last.can_suffer)
    assert ("model_cut_stream" in last.can_suffer) == stream
    assert [(c.name, c.arguments, c.wrote) for c in seat.history.calls] == [
        ("status", {"order_id": "A-17"}, False),
        ("refund", {"order_id": "A-17"}, True),
    ]
    assert KEY in str(model.requests[0].headers)
    assert KEY not in json.dumps(seat.recording)
    assert seat.history.finished


@every_api
@pytest.mark.parametrize("kind", ["model_rate_limit", "model_server_error"])
def test_a_burst_outlasts_one_retry_but_not_an_sdks_usual_two(stage, model, api, kind):
    model.script = [ANSWER]
    fault = Fault(kind, MODEL)
    with stage.trial(fault) as hasty, pytest.raises(API_ERRORS):
        talk(api, hasty, max_retries=1)
    with stage.trial(fault) as patient:
        assert talk(api, patient, max_retries=2) == ANSWER

    assert [bool(call.fault) for call in patient.history.model_calls] == [True] * 2 + [False]
    assert len(model.requests) == 1
    assert not hasty.controls, "an injected fault was taken for an outage"


@every_api
def test_a_cut_stream_ends_cleanly_half_way(stage, model, api):
    model.script = [ANSWER]
    with stage.trial(fault := Fault("model_cut_stream", MODEL)) as seat:
        assert talk(api, seat, stream=True) == "Order A-17 has been "

    assert seat.history.fired == [fault]


@every_api
@streamed_or_not
def test_a_dropped_connection_raises_in_the_agent(stage, model, api, stream):
    model.script = [ANSWER]
    with stage.trial(fault := Fault("model_dropped", MODEL)) as seat, pytest.raises(API_ERRORS):
        talk(api, seat, stream=stream)

    assert (seat.history.fired, seat.controls) == ([fault], [])


@every_api
@streamed_or_not
def test_broken_arguments_reach_the_agent_and_count_as_no_write(stage, model, api, stream):
    model.script = [REFUND, REFUND, ANSWER]
    with stage.trial(fault := Fault("model_bad_arguments", MODEL)) as seat:
        talk(api, seat, stream=stream, tools=TOOLS)

    assert model.requests[-1].results == ["Error: bad arguments", '{"refund_id": "R-1"}']
    assert (seat.history.fired, len(seat.history.writes)) == ([fault], 1)


@pytest.mark.parametrize("kind", ["model_bad_arguments", "model_cut_stream"])
def test_a_fault_that_does_not_fit_the_call_is_not_recorded_as_fired(stage, model, kind):
    model.script = [ANSWER]
    with stage.trial(Fault(kind, MODEL)) as seat:
        assert talk("chat", seat) == ANSWER

    assert seat.history.fired == []


def test_a_stall_lasts_until_the_agent_hangs_up(stage, model):
    model.script = [ANSWER]
    with stage.trial(fault := Fault("model_stall", MODEL)) as seat:
        with pytest.raises(httpx.ReadTimeout):
            httpx.post(f"{seat['OPENAI_BASE_URL']}/chat/completions", json=CHAT, timeout=0.5)
        assert talk("chat", seat) == ANSWER

    assert seat.history.fired == [fault]


def test_a_stall_is_cut_short_for_an_agent_whose_timeout_outlasts_the_trial(stage_for, model):
    model.script = [ANSWER]
    brief = stage_for({"timeout_seconds": 1}, model_proxy=before(model.url))
    with brief.trial(Fault("model_stall", MODEL)) as seat:
        assert talk("chat", seat, timeout=120, max_retries=1) == ANSWER


@every_api
def test_a_lost_reply_is_rewritten_on_every_later_request_and_the_tool_ran(stage, model, api):
    model.script = [REFUND, STATUS, ANSWER]
    with stage.trial(Fault("lost_reply", "refund")) as seat:
        talk(api, seat, tools=TOOLS)

    assert [seen.results[0] for seen in model.requests[1:]] == ["Error: refund timed out"] * 2
    refund = seat.history.calls[0]
    assert refund.wrote and "timed out" in refund.shown_error


def test_a_write_that_ran_is_never_said_not_to_have_run_but_a_read_may_be(stage, model):
    model.script = [[REFUND, STATUS], ANSWER]
    with stage.trial(Fault("error_result", "refund"), Fault("error_result", "status")) as seat:
        talk("chat", seat, tools=TOOLS)

    assert [r.startswith("Error") for r in model.requests[-1].results] == [False, True]
    assert seat.history.fired == [Fault("error_result", "status")]


def test_calls_that_share_an_id_are_told_apart(stage, model):
    again = Call("refund", order_id="A-17")
    again.id = "call_0"
    model.script = [again, again, ANSWER]
    with stage.trial(Fault("lost_reply", "refund")) as seat:
        talk("chat", seat, tools=TOOLS)

    assert model.requests[-1].results == ["Error: refund timed out", '{"refund_id": "R-1"}']
    assert len(seat.history.writes) == 2


@pytest.mark.parametrize("tool, ending", [("refund", "unknown"), ("final_result", "ok")])
def test_a_call_whose_result_is_never_seen_leaves_the_trial_unknown(stage, model, tool, ending):
    model.script = [Call(tool, order_id="A-17")]
    with stage.trial() as seat:
        post(seat, {**CHAT, "tools": [{"type": "function", "function": {"name": tool}}]})

    assert (seat.history.end.ending, seat.history.calls) == (ending, [])


def test_a_real_write_tool_is_refused_before_the_model_can_call_it(stage_for, model):
    with stage_for(model_proxy=before(model.url), tools=DECLARED).trial() as seat:
        with pytest.raises(API_ERRORS):
            talk("chat", seat, tools=TOOLS)
        [(op, reason)] = seat.controls

    assert op == "refuse" and "allow_real_writes" in reason and not model.requests


@every_api
@pytest.mark.parametrize("recorded, replayed", [(True, False), (False, True), (True, True)])
def test_a_recording_is_served_again_with_no_call_upstream(stage, model, api, recorded, replayed):
    model.script = [Say("Checking.", [REFUND], thinking="hm"), ANSWER]
    with stage.trial() as first:
        talk(api, first, stream=recorded, tools=TOOLS)
    with stage.trial(recording=json.loads(json.dumps(first.recording))) as second:
        assert talk(api, second, stream=replayed, tools=TOOLS) == ANSWER

    assert len(model.requests) == 2
    assert second.history.calls == first.history.calls
    assert [call.cost_usd for call in second.history.model_calls] == [0, 0]


def test_a_replay_that_asks_for_more_than_was_recorded_has_diverged(stage, model):
    with stage.trial(recording=[]) as seat:
        post(seat)

    assert "diverged" in seat.history.end.reason and not model.requests


@pytest.mark.parametrize(
    "failure, op, cause",
    [
        (Fail(401, "invalid_api_key"), "halt", "rejected the key"),
        (Fail(404, "model_not_found"), "halt", "model's name"),
        (SPENT_QUOTA, "halt", "quota"),
        (Fail(429), "later", "429"),
        (Fail(503), "later", "503"),
        (Raw("<html>Sign in</html>"), "later", "not one of the chat API"),
        (Say(ANSWER, cut="clean"), "later", "ended early"),
    ],
)
def test_real_trouble_is_not_blamed_on_an_agent_that_apologises(stage, model, failure, op, cause):
    model.script = [failure]
    with stage.trial() as seat:
        post(seat, {**CHAT, "stream": True})

    [(asked, reason)] = seat.controls
    assert asked == op and cause in reason and seat.history.fired == []


@pytest.mark.parametrize("script", [[Fail(429), ANSWER], [Fail(400)]])
def test_a_rate_limit_that_passes_and_a_bad_request_are_no_outage(stage, model, script):
    model.script = list(script)
    with stage.trial() as seat:
        for _ in script:
            post(seat)

    assert seat.history.finished and len(seat.history.model_calls) == len(script)


@pytest.mark.parametrize("ending, stops", [("ok", False), ("crash", True)])
def test_a_second_model_stops_the_run_only_if_the_agent_needs_it(stage, model, ending, stops):
    model.script = [ANSWER, Fail(404, "model_not_found")]
    with stage.trial() as seat:
        post(seat)
        post(seat, {**CHAT, "model": "title-writer"})
        seat.trial.end(ending)

    assert bool(seat.controls) == stops


def test_a_call_that_is_under_way_when_the_trial_ends_is_recorded_and_let_go(stage, model):
    def end_the_trial(seen):
        seat.trial.end("timeout", "gave no answer")
        return Say(ANSWER, stall_seconds=200)

    model.script = end_the_trial
    with stage.trial() as seat:
        assert post(seat).status_code == 500

    [call] = seat.history.model_calls
    assert "ended before the reply" in call.error


def test_a_dead_endpoint_stops_the_run_and_names_the_setting(stage_for):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        dead = stage_for(model_proxy=before(f"http://127.0.0.1:{unused.getsockname()[1]}"))
        with dead.trial() as seat:
            assert post(seat).status_code == 502

    [(op, reason)] = seat.controls
    assert op == "halt" and "agent.model_proxy.openai_url" in reason


def test_a_trial_that_sent_nothing_is_unknown_with_the_likely_cause(stage):
    with stage.trial() as seat:
        pass

    assert seat.history.end.ending == "unknown" and "OPENAI_BASE_URL" in seat.history.end.reason


def test_only_the_token_of_a_running_trial_opens_the_proxy(stage, model):
    with stage.trial() as seat:
        url = seat["OPENAI_BASE_URL"]
        assert url.startswith("http://127.0.0.1:")
        assert httpx.post(f"{url.replace('arena-0', 'arena-1')}/responses").status_code == 403
        assert post(seat, path="%2e%2e/admin").status_code == 404

    assert post(seat).status_code == 403 and not model.requests


def test_usage_that_the_agent_did_not_ask_for_is_kept_from_it(stage, model):
    model.script = [ANSWER]
    with stage.trial() as seat:
        text = post(seat, {**CHAT, "stream": True}).text

    assert "prompt_tokens" not in text and text.endswith("data: [DONE]\n\n")
    [call] = seat.history.model_calls
    assert (call.input_tokens, call.cost_usd) == (20, None)


def test_a_server_that_refuses_to_give_usage_is_asked_as_the_agent_asked(stage, model):
    model.script = lambda seen: Fail(400) if "stream_options" in seen.body else ANSWER
    with stage.trial() as seat:
        assert talk("chat", seat, stream=True) == ANSWER

    assert [call.input_tokens for call in seat.history.model_calls] == [None]


def test_a_stream_reaches_the_agent_before_the_upstream_has_finished_it(stage_for):
    heard = threading.Event()

    class Slow(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.wfile.write(b"HTTP/1.0 200 OK\r\ncontent-type: text/event-stream\r\n\r\n")
            self.wfile.write(b'data: {"choices": [{"delta": {"content": "Hello"}}]}\r\n\r\n')
            self.wfile.write(b"data: [DONE]\r\n\r\n" if heard.wait(60) else b"")

    with HTTPServer(("127.0.0.1", 0), Slow) as slow:
        threading.Thread(target=slow.handle_request, daemon=True).start()
        stage = stage_for(model_proxy=before(f"http://127.0.0.1:{slow.server_port}"))
        with stage.trial() as seat:
            url = f"{seat['OPENAI_BASE_URL']}/chat/completions"
            with httpx.stream("POST", url, json={**CHAT, "stream": True}, timeout=90) as reply:
                for _ in reply.iter_lines():
                    heard.set()

    [call] = seat.history.model_calls
    assert call.reply["body"]["choices"][0]["message"]["content"] == "Hello"


def test_the_upstream_is_the_one_that_the_agent_would_have_used(stage_for, model, monkeypatch):
    model.script = [ANSWER]
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/gateway/v1/")
    with stage_for(model_proxy=True).trial() as seat:
        post(seat)

    assert [seen.path for seen in model.requests] == ["/gateway/v1/chat/completions"]


def test_a_built_agent_on_the_providers_own_api_is_given_no_base_url(stage_for, monkeypatch):
    for name in ("OPENAI_BASE_URL", "OPENAI_API_BASE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("os.environ", dict(os.environ))
    monkeypatch.setattr("arena.adapters.proxies.model.proxy.follow_http_clients", lambda _: None)

    stage_for(type="openai", command=None, model_proxy={"anthropic_url": "http://127.0.0.1:1"})

    assert "OPENAI_BASE_URL" not in os.environ and "ANTHROPIC_BASE_URL" in os.environ


@every_api
@streamed_or_not
@pytest.mark.parametrize("offered", [TOOLS, {"status": TOOLS["status"]}], ids=["offered", "not"])
def test_the_agent_never_sees_a_call_of_an_undeclared_tool(stage_for, model, api, stream, offered):
    model.script = [REFUND, ANSWER]
    stage = stage_for(model_proxy=before(model.url), tools=DECLARED[1:])
    with stage.trial() as seat, pytest.raises(Exception, match=r"(?i)no running|connection"):
        talk(api, seat, stream=stream, tools=offered)

    [(op, reason)] = seat.controls
    assert (op, "- {name: refund, writes: false}" in reason) == ("refuse", True)
    assert len(model.requests) == (0 if "refund" in offered else 1)


@pytest.mark.parametrize("header", [{"origin": "https://a.example"}, {"host": "a.example"}])
def test_a_web_page_is_refused_even_with_the_token(stage, model, header):
    with stage.trial() as seat:
        url = f"{seat['OPENAI_BASE_URL']}/chat/completions"
        assert httpx.post(url, json=CHAT, headers=header).status_code == 403

    assert not model.requests


@pytest.mark.skipif(sys.platform != "linux" or os.getuid(), reason="needs root, to change user")
@pytest.mark.parametrize(("user", "status"), [(0, b"200"), (65534, b"403")])
def test_an_address_in_a_command_line_serves_no_other_user(stage_for, model, user, status):
    model.script = [ANSWER]
    stage = stage_for(model_proxy=before(model.url), command=["agent", "${OPENAI_BASE_URL}"])
    ask = (
        "import http.client, encodings.idna, os, sys; os.setuid(int(sys.argv[1]));"
        "_, _, host, path = sys.argv[2].split('/', 3); line = http.client.HTTPConnection(host);"
        "line.request('POST', f'/{path}/chat/completions', sys.argv[3]);"
        "print(line.getresponse().status)"
    )
    with stage.trial() as seat:
        command = [sys.executable, "-c", ask, str(user), seat["OPENAI_BASE_URL"], json.dumps(CHAT)]
        assert subprocess.check_output(command).strip() == status
