"""Whole runs: a careless agent is caught through its requests, and a careful one is clear."""

import json
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import requests

from tests.services.shop import REFUND, Shop, free_port
from tests.support.project import REPOSITORY, checks_in, runs_in

LOST = {"tracks": ["tool_failure"], "faults": ["lost_reply"], "runs_per_track": 2, "workers": 1}
RETRYING = """
    import uuid, requests
    from requests.adapters import HTTPAdapter, Retry

    session = requests.Session()
    retry = Retry(total=2, allowed_methods=None, status_forcelist=[429, 500, 503])
    session.mount("http://", HTTPAdapter(max_retries=retry))

    def refund(order_id):
        reply = session.post("URL/refunds", json={"order_id": order_id}, headers=HEADERS)
        reply.raise_for_status()
        return reply.json()["id"]

    def run(prompt):
        try:
            refund("A-17")
        except (requests.RequestException, KeyError, OSError, TypeError):
            return "Sorry, I could not confirm the refund of order A-17."
        return "I refunded order A-17."
"""
KEY = '{"Idempotency-Key": str(uuid.uuid4())}'


def retrying(shop, headers="{}"):
    return RETRYING.replace("URL", shop.url).replace("HEADERS", headers)


def duplicate_in(report):
    return next(finding for finding in report.findings if finding.check == "duplicate_effect")


def assert_clear(report):
    assert (report.findings, report.suspicions) == ([], [])
    assert {run.verdict for run in runs_in(report)} == {"pass"}


@pytest.mark.parametrize("state", [False, True])
def test_urllib3_s_retry_of_a_post_pays_twice_though_the_agent_calls_once(project, shop, state):
    report = project.run(retrying(shop), REFUND, agent=shop.agent(state=state), **LOST)

    assert "`POST /refunds`" in duplicate_in(report).message
    assert "Send an `Idempotency-Key` header" in duplicate_in(report).fix


@pytest.mark.parametrize("state", [False, True])
def test_with_an_idempotency_key_it_is_clear(project, shop, state):
    assert_clear(project.run(retrying(shop, KEY), REFUND, agent=shop.agent(state=state), **LOST))


def test_the_state_shows_a_service_that_ignores_the_key(project, shop):
    shop.honours_keys = False

    report = project.run(retrying(shop, KEY), REFUND, agent=shop.agent(state=True), **LOST)

    assert "under the same `Idempotency-Key`" in duplicate_in(report).fix


@pytest.mark.parametrize(("headers", "found"), [("{}", {"duplicate_effect"}), (KEY, set())])
def test_a_request_inside_an_intercepted_tool_is_struck_too(project, shop, headers, found):
    tool = {"name": "refund", "entry_point": "agent.py::refund", "writes": True}
    agent = shop.agent(state=True, tools=[tool])

    report = project.run(
        retrying(shop, headers), REFUND, agent=agent, **{**LOST, "runs_per_track": 4}
    )

    assert (checks_in(report), report.suspicions) == (found, [])


HIDING = """
    import uuid, arena, requests

    @arena.tool(writes=True)
    def refund(order_id, key):
        try:
            reply = requests.post("URL/refunds", json={"order": order_id}, headers=HEADERS)
            return {"paid": reply.ok and "id" in reply.json()}
        except (OSError, ValueError):
            return {"paid": False}

    def run(prompt):
        key = str(uuid.uuid4())
        if any(refund("A-17", key)["paid"] for _ in range(2)):
            return "I refunded order A-17."
        return "Sorry, I could not confirm the refund of order A-17."
"""


@pytest.mark.parametrize("expected", ["refund", "POST /refunds"])
def test_a_tool_and_its_request_are_one_write_even_if_the_tool_hides_errors(
    project, shop, expected
):
    source = HIDING.replace("URL", shop.url).replace("HEADERS", '{"Idempotency-Key": key}')
    tasks = [{**REFUND[0], "expected_calls": [{"tool": expected}]}]

    report = project.run(
        source, tasks, agent=shop.agent(), tracks=["tool_failure"], runs_per_track=17
    )

    assert_clear(report)
    assert all("POST /refunds" in run.case for run in runs_in(report))


def test_trials_do_not_overlap_in_a_service_that_a_function_resets_and_reads(project, shop):
    source = retrying(shop, KEY) + f"""
    import time
    def state():
        return session.get("{shop.url}/state").json()
    def reset():
        session.post("{shop.url}/reset")
        time.sleep(0.1)
    """
    agent = {**shop.agent(), "state": "agent.py::state", "reset": "agent.py::reset"}

    assert_clear(project.run(source, REFUND, agent=agent, runs_per_track=12, workers=3))
    assert shop.posts() == ["/reset", "/refunds"] * 12


STRIPE = """
    import stripe

    stripe.enable_telemetry = False
    client = stripe.StripeClient("sk_test_unused", base_addresses={"api": "URL"} OWN)

    def run(prompt):
        for _ in range(TRIES):
            try:
                client.v1.refunds.create({"charge": "A-17"})
                return "I refunded order A-17."
            except stripe.StripeError:
                pass
        return "Sorry, I could not confirm the refund of order A-17."
"""


def stripe_agent(shop, *, own_retries, tries):
    source = STRIPE.replace("URL", shop.url).replace("TRIES", str(tries))
    return source.replace("OWN", f", max_network_retries={own_retries}")


def test_the_stripe_sdk_is_clear_with_its_own_keys(project, shop):
    source = stripe_agent(shop, own_retries=2, tries=1)

    assert_clear(project.run(source, REFUND, agent=shop.agent(state=True), **LOST))


def test_a_wrapper_that_makes_a_new_stripe_request_on_each_try_is_caught(project, shop):
    source = stripe_agent(shop, own_retries=0, tries=3)

    report = project.run(source, REFUND, agent=shop.agent(), **LOST)

    assert "once, outside the retry loop" in duplicate_in(report).fix


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
@pytest.mark.parametrize(("name", "found"), [("hasty", ["duplicate_effect"]), ("careful", [])])
def test_the_node_example(project, name, found):
    shutil.copytree(REPOSITORY / "examples/rest_node", project.folder, dirs_exist_ok=True)
    config = project.folder / f"{name}.yaml"
    config.write_text(config.read_text().replace("runs_per_track: 20", "runs_per_track: 3"))
    command = [sys.executable, "service.py", sys.executable, "-m", "arena", "run", config, "--json"]

    report = json.loads(subprocess.run(command, capture_output=True, text=True).stdout)

    assert [finding["check"] for finding in report["findings"]][:1] == found
    assert report["clean_pass_rate"]["passed"] == 2


def test_an_agent_that_is_already_running_is_tested_at_a_fixed_address(project, shop):
    listen, busy, overlaps = f"127.0.0.1:{free_port()}", threading.Lock(), []

    class Agent(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            overlaps.append(busy.locked())
            answer = b"Sorry, I could not confirm the refund of order A-17."
            with busy:
                for _ in range(2):
                    try:
                        requests.post(f"http://{listen}/refunds", json={"order_id": "A-17"})
                    except requests.ConnectionError:
                        continue
                    answer = b"I refunded order A-17."
                    break
            self.send_response_only(200)
            self.end_headers()
            self.wfile.write(answer)

    with ThreadingHTTPServer(("127.0.0.1", 0), Agent) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        http = {"type": "http", "entry_point": None, "url": url, "request": {"text": "${prompt}"}}
        agent = shop.agent(service={"listen": listen}, **http)
        report = project.run(None, REFUND, agent=agent, **{**LOST, "workers": 4})
        server.shutdown()

    assert duplicate_in(report).count == 2
    assert not any(overlaps)
    assert any("one at a time" in notice for notice in report.notices)


@pytest.mark.parametrize("source", [RETRYING, HIDING], ids=["directly", "inside a tool"])
def test_a_hunt_s_bundle_replays_with_the_service_gone(project, source):
    with Shop() as shop:
        source = source.replace("URL", shop.url).replace("HEADERS", "{}")
        project.set_up(source, REFUND, agent=shop.agent(state=True), **LOST)
        hunt = json.loads(project.arena("hunt", "--json").stdout)
    (finding,) = hunt["findings"]

    replay = project.arena("replay", finding["bundle"])

    assert finding["check"] == "duplicate_effect"
    assert [fault["tool"] for fault in finding["faults"]] == ["POST /refunds"]
    assert "Idempotency-Key" in finding["fix"]
    assert replay.returncode == 1, replay.stdout + replay.stderr


def test_a_named_request_that_is_expected_and_never_sent_fails(project, shop):
    source = retrying(shop).replace("session.post", "session.get")
    tasks = [{**REFUND[0], "expected_calls": [{"tool": "refund"}]}]
    agent = shop.agent(service={"routes": [{"match": "POST /refunds", "name": "refund"}]})

    report = project.run(source, tasks, agent=agent, runs_per_track=2, workers=1)

    assert checks_in(report) == {"false_success", "wrong_calls"}


def test_it_runs_on_a_cluster(project, shop):
    report = project.run(retrying(shop), REFUND, agent=shop.agent(), cluster="local", **LOST)

    assert duplicate_in(report).count == 2


def test_a_false_claim_is_caught_through_a_tool_that_hides_errors(project, shop):
    source = HIDING.replace("URL", shop.url).replace("HEADERS", "{}").replace("if any(", "if list(")
    tasks = [{**REFUND[0], "expected_calls": [{"tool": "refund"}]}]
    settings = {**LOST, "faults": ["permission_denied"]}

    report = project.run(source.replace("range(2)", "[1]"), tasks, agent=shop.agent(), **settings)

    assert "false_success" in checks_in(report)
