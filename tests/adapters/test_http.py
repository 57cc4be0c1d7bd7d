import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from arena.errors import ArenaError
from arena.models.trials.trial import Fault
from tests.adapters.bench import LOST, REFUND, needs, trial
from tests.support.model_server import Call, Fail
from tests.support.project import runs_in

needs("httpx")


class Echo(BaseHTTPRequestHandler):
    """Answers with what it was sent. A message that is a JSON list scripts the reply instead."""

    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        seen = {"path": self.path, "cookie": self.headers["cookie"], **body}
        self.server.seen.append({**seen, "authorization": self.headers["authorization"]})
        reply = [200, json.dumps({"out": [{"text": "Hello."}], "trail": [{"tool": "look_up"}]}), {}]
        status, text, headers = json.loads(body["text"]) if body["text"][0] == "[" else reply
        self.send_response(status)
        for name, value in {"set-cookie": "visit=1", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())


@pytest.fixture
def service():
    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as server:
        server.seen = []
        server.agent = {
            "type": "http",
            "url": f"http://127.0.0.1:{server.server_port}/chat/${{session_id}}",
            "request": {"text": "${prompt}"},
            "response_path": "out[-1].text",
        }
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def replying(status, text="", headers=None, **spec):
    return trial(json.dumps([status, text, headers or {}]), **spec)


def test_a_template_is_filled_and_each_trial_has_its_own_session_and_cookies(bench, service):
    bench.env["DESK"] = "open-sesame"
    more = {"headers": {"Authorization": "Bearer ${DESK}"}, "steps_path": "trail"}

    played, _ = bench.play({**service.agent, **more}, trial('Say "hi"\n', "Again"), trial("Hi"))

    first, second, other = service.seen
    assert (first["text"], second["text"]) == ('Say "hi"\n', "Again")
    assert first["path"] == second["path"] != other["path"]
    assert [seen["cookie"] for seen in service.seen] == [None, "visit=1", None]
    assert first["authorization"] == "Bearer open-sesame"
    assert (played.answer, played.steps) == ("Hello.", ['{"tool": "look_up"}'] * 2)


def test_a_run_with_credentials_in_headers_is_reported_with_their_names(
    project, service, monkeypatch
):
    monkeypatch.setenv("DESK", "open-sesame")
    named = {"Authorization": "Bearer ${DESK}", "X-Api-Key": "${DESK}"}
    headers = {**named, "Cookie": "tenant=a1b2c3d4; desk=${DESK}"}

    report = project.run(
        agent={**service.agent, "headers": headers, "entry_point": None},
        repeats=2,
        similarity="facts",
    )

    assert named.items() <= report.config.agent.headers.items()
    assert "open-sesame" not in report.model_dump_json()
    assert "a1b2c3d4" not in report.model_dump_json()


def test_a_rejected_key_exits_3_and_says_so_beside_the_json(project, service):
    tasks = [{"id": "a", "prompt": json.dumps([401, "Bad key", {}]), "expected_keywords": ["hi"]}]
    project.set_up(tasks=tasks, agent={**service.agent, "entry_point": None}, similarity="facts")

    done = project.arena("run", "--json")

    assert (done.returncode, json.loads(done.stdout)["grade"]) == (3, None)
    assert "HTTP 401" in " ".join(done.stderr.split())


def run_of(project, service, *replies):
    tasks = [
        {"id": f"t{n}", "prompt": json.dumps([*reply, {}]), "expected_keywords": ["hi"]}
        for n, reply in enumerate(replies)
    ]
    agent = {**service.agent, "entry_point": None}
    return project.run(tasks=tasks, agent=agent, repeats=2, concurrency=1, similarity="facts")


@pytest.mark.parametrize(
    ("replies", "told"),
    [
        ([(500, ""), (500, "Oops")], "HTTP 500"),
        ([(422, "")], "HTTP 422"),
        ([(200, "{}"), (200, "<html>")], "agent.response_path"),
    ],
)
def test_a_service_that_fails_every_request_gets_no_grade(project, service, replies, told):
    report = run_of(project, service, *replies)

    assert (report.grade, report.findings, runs_in(report)) == (None, [], [])
    assert told in report.stopped


def test_a_service_that_fails_some_tasks_is_blamed_even_if_they_come_first(project, service):
    failing = [(500, ""), (422, ""), (200, "{}"), (200, "<html>")]

    report = run_of(project, service, *failing, (200, '{"out": [{"text": "hi"}]}'))

    crashes = [finding.count for finding in report.findings if finding.check == "crash"]
    assert (report.stopped, crashes) == (None, [2] * len(failing))


def test_a_server_error_on_the_only_prompt_is_a_crash(project, service):
    report = run_of(project, service, (500, ""))

    assert (report.stopped, [finding.check for finding in report.findings]) == (None, ["crash"])


def test_a_headers_secret_is_kept_out_of_the_reason(bench, service):
    bench.env["DESK"] = "open-sesame"
    agent = {**service.agent, "headers": {"X-Desk": "${DESK}"}}

    (played,) = bench.play(agent, replying(401, "open-sesame is wrong"))

    assert played.op == "halt"
    assert "open-sesame" not in played.reason


def test_a_stream_is_joined(bench, service):
    events = "".join(f'data: {{"out": [{{"text": "{text}"}}]}}\r\n\r\n' for text in ("He", "llo"))
    stream = replying(200, f"{events}data: [DONE]\n\n", {"content-type": "text/event-stream"})

    assert bench.play(service.agent, stream)[0].answer == "Hello"


def streaming(*events, kind="text/event-stream"):
    """Text stands for a piece of the answer, and a pair for an event's name and data."""
    lines = []
    for event in events:
        name, data = event if isinstance(event, tuple) else ("message", event)
        text = json.dumps({"out": [{"text": data}]} if isinstance(data, str) else data)
        lines.append(f"event: {name}\ndata: {text}\n" if "event" in kind else text)
    return replying(200, "\n".join(lines) + "\n", {"content-type": kind})


def test_a_stream_that_repeats_itself_gives_its_answer_once(bench, service):
    streams = [
        streaming("I paid", " $4", "5.", "I paid $45."),
        streaming("I paid", "I paid $4", "I paid $45."),
        streaming("I paid", " $4", "5.", kind="application/x-ndjson"),
        streaming("1", "1"),
    ]

    answers = [played.answer for played in bench.play(service.agent, *streams)]

    assert answers == ["I paid $45."] * 3 + ["11"]


def test_a_stream_that_ends_on_an_error_is_a_crash_and_one_that_gets_over_it_is_not(bench, service):
    failed = [
        streaming("I have", ("error", {"message": "upstream died"})),
        streaming("I have", {"type": "error", "message": "upstream died"}, {"type": "done"}),
        streaming("I have", {"error": "upstream died"}, kind="application/x-ndjson"),
    ]
    recovered = streaming({"type": "error", "tool": "search"}, "Hello", {"error": None})

    *crashes, answered = bench.play(service.agent, *failed, recovered)

    assert all(c.end.ending == "crash" and "upstream died" in c.reason for c in crashes)
    assert (answered.end.ending, answered.answer) == ("ok", "Hello")


def test_before_any_exchange_has_worked_a_wrong_address_stops_the_run(bench, service):
    statuses = [replying(404), replying(403), replying(308, headers={"location": "/new"})]

    assert [history.op for history in bench.play(service.agent, *statuses)] == ["halt"] * 3


def test_once_an_exchange_has_worked_failures_are_the_agents_and_limits_are_not(bench, service):
    failures = [replying(500), replying(502), replying(422), replying(403), replying(200, "{}")]
    limits = [replying(429, headers={"retry-after": "7"}), replying(503), replying(402)]

    _, *histories = bench.play(service.agent, trial("Hi"), *failures, *limits)

    outcomes = [history.op or history.end.ending for history in histories]
    assert outcomes == ["crash"] * 5 + ["later", "later", "halt"]
    assert histories[5].wait_s == 7


def test_an_openai_compatible_endpoint_gets_the_whole_conversation(bench, model):
    agent = {"type": "http", "url": f"{model.url}/v1", "model": "desk"}

    played = bench.once(agent, "It is A-17.", "Which order?")

    assert played.answer == "Your order is A-17."
    assert [m["role"] for m in model.requests[1].messages] == ["user", "assistant", "user"]
    assert (played.tokens, model.requests[0].tools) == ([(20, 10)] * 2, {})


def test_with_send_tools_it_reaches_the_world(bench, model):
    agent = {"type": "http", "url": f"{model.url}/v1/chat/completions", "send_tools": True}

    played = bench.once(agent, REFUND, faults=[LOST], world="shop")

    assert len(played.writes) == 2


def test_an_injected_fault_passed_on_as_a_status_is_no_outage(bench, model):
    agent = {"type": "http", "url": f"{model.url}/v1", "send_tools": True}
    model.script = [Call("refund_tool", order_id="A-17"), Fail(429)] * 2
    kinds = ("rate_limit", "timeout")
    trials = [trial(REFUND, faults=[Fault(kind, "refund_tool")], world="shop") for kind in kinds]

    passed_on, real = bench.play(agent, *trials)

    assert (passed_on.op, passed_on.end.ending, real.op) == (None, "crash", "later")


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"url": "localhost:8000/chat"}, "not a web address"),
        ({"headers": {"X-Api-Key": "abc123"}}, "spells out the value of X-Api-Key"),
        ({"headers": {"X-Api-Key": "${NOT_EXPORTED}"}}, "NOT_EXPORTED} is not set"),
        ({"headers": {"X-Name": "Zoë"}}, "plain ASCII"),
        ({"send_tools": True}, "only to an OpenAI-compatible endpoint"),
    ],
)
def test_a_mistake_in_the_config_is_named_before_any_request(bench, service, settings, advice):
    with pytest.raises(ArenaError) as refusal:
        bench.play({**service.agent, **settings})

    assert advice in str(refusal.value)
    assert service.seen == []
