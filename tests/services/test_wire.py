"""What passes between the agent and the service, with and without a fault."""

import datetime
import ipaddress
import json
import ssl
import threading
import time
from urllib.parse import urljoin

import pytest
import requests
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from arena.models.trials.trial import Fault
from tests.services.playing import OBEDIENT, trial_runner
from tests.services.shop import Handler, Shop

CLIENTS = {
    "requests": "got = requests.post(URL, json=BODY).json()",
    "urllib": "got = json.load(urllib.request.urlopen(URL, json.dumps(BODY).encode()))",
    "httpx": "import httpx; got = httpx.post(URL, json=BODY).json()",
    "async httpx": """
import httpx
got = asyncio.run(httpx.AsyncClient().post(URL, json=BODY)).json()""",
    "aiohttp": """
import aiohttp
async def post():
    async with aiohttp.ClientSession() as session, session.post(URL, json=BODY) as reply:
        return await reply.json()
got = asyncio.run(post())""",
}


def posts(url):
    return [
        (code.replace("URL", repr(f"{url}/refunds")).replace("BODY", repr({"client": name})),)
        for name, code in CLIENTS.items()
    ]


def test_each_client_is_caught_and_each_request_goes_to_its_own_trial(project, shop):
    with trial_runner(project, OBEDIENT, shop.agent()) as play:
        clean = play(*posts(shop.url.replace("127.0.0.1", "localhost")))
        lost = play(*((*case, Fault("lost_reply", "POST /refunds")) for case in posts(shop.url)))

    for name, served, struck in zip(CLIENTS, clean, lost, strict=True):
        assert [call.arguments for call in served.calls] == [{"client": name}]
        assert name in served.answer
        assert struck.answer.startswith("raised") and struck.calls[0].ran
    assert len(shop.refunds) == 2 * len(CLIENTS)
    assert not any("arena" in str(headers).lower() for *_, headers, _ in shop.requests)


def certificate(folder):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now()
    name, day = x509.Name.from_rfc4514_string("CN=shop"), datetime.timedelta(days=1)
    hosts = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    unsigned = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    public = unsigned.add_extension(hosts, False).sign(key, hashes.SHA256()).public_bytes(pem)
    path = folder / "shop.pem"
    path.write_bytes(public + key.private_bytes(pem, form, serialization.NoEncryption()))
    return path


def test_the_service_may_be_https(project, monkeypatch):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(path := certificate(project.folder))
    monkeypatch.setenv("SSL_CERT_FILE", str(path))

    with Shop(tls) as shop, trial_runner(project, OBEDIENT, shop.agent()) as play:
        histories = play(*posts(shop.url))

    assert [history.calls[0].result["client"] for history in histories] == list(CLIENTS)
    assert all(history.answer.startswith("got {") for history in histories)


SEEN = """
import hashlib
options = dict({more!r}, stream=True, allow_redirects=False)
reply = requests.request({method!r}, BASE + {path!r}, **options)
body = hashlib.sha256(reply.raw.read()).hexdigest()
got = reply.status_code, sorted(reply.headers.items()), body"""
MULTIPART = b'--b\r\nContent-Disposition: form-data; name="scan"; filename="a.png"\r\n\r\n\xff\r\n'
MULTIPART += b'--b\r\nContent-Disposition: form-data; name="note"\r\n\r\ncaf\xc3\xa9\r\n--b--\r\n'
REQUESTS = [
    ("GET", "/orders/a%2Fb%20c?x=1&x=2&y=%26", {"headers": {"X-Own": "kept"}}),
    ("POST", "/form", {"data": {"note": "café & more"}}),
    (
        "POST",
        "/upload",
        {"data": MULTIPART, "headers": {"Content-Type": "multipart/form-data; boundary=b"}},
    ),
    ("GET", "/gzip", {}),
    ("GET", "/large", {}),
    ("HEAD", "/large", {}),
    ("DELETE", "/status/204", {}),
    ("GET", "/status/404", {}),
    ("POST", "/refunds/", {}),
    ("GET", "/echo", {}),
]


def test_with_no_fault_both_ends_see_what_they_would_with_no_proxy(project, shop):
    codes = [
        SEEN.format(method=method, path=path, more=more).replace("BASE", repr(shop.url))
        for method, path, more in REQUESTS
    ]
    direct = []
    for code in codes:
        exec(code, scope := {"requests": requests})
        direct.append(f"got {scope['got']!r}")

    with trial_runner(project, OBEDIENT, shop.agent(), concurrency=1) as play:
        histories = play(*((code,) for code in codes))

    def comparable(method, target, headers, body):
        return method, target, {k.lower(): v for k, v in headers.items() if k != "Connection"}, body

    received = [comparable(*request) for request in shop.requests]
    assert received[len(codes) :] == received[: len(codes)]
    assert [history.answer for history in histories[:-1]] == direct[:-1]
    calls = [history.calls[0] for history in histories]
    assert (calls[0].name, calls[0].arguments) == (
        "GET /orders/{id}",
        {"id": "a/b c", "x": ["1", "2"], "y": "&"},
    )
    assert calls[1].arguments == {"note": "café & more"}
    assert calls[2].arguments["note"] == "café" and "a.png" in calls[2].arguments["scan"]
    assert calls[3].result == {"status_code": 200, "packed": True}
    assert calls[4].result == {"status_code": 200}
    assert [call.succeeded for call in calls[6:9]] == [True, False, False]


def test_a_stream_reaches_the_agent_as_it_comes(project, shop):
    def go_on_once_asked():
        while not any(target == "/more" for _, target, *_ in shop.requests):
            time.sleep(0.01)
        shop.go_on.set()

    threading.Thread(target=go_on_once_asked, daemon=True).start()
    code = f"""
lines = requests.get("{shop.url}/stream", stream=True).iter_lines()
got = [next(lines), requests.get("{shop.url}/more").status_code, *lines]"""

    with trial_runner(project, OBEDIENT, shop.agent()) as play:
        (history,) = play((code,))

    assert history.answer == "got [b'one', 200, b'two']"
    assert history.calls[0].result == {"status_code": 200, "body": "one\ntwo\n"}


FAULTS = {
    "timeout": ("raised ConnectionError", 0),
    "lost_reply": ("raised ConnectionError", 1),
    "error": ("got (500, None, ", 0),
    "error_result": ("got (503, None, ", 0),
    "rate_limit": ("got (429, '1', ", 0),
    "permission_denied": ("got (403, None, ", 0),
    "empty": ("got (200, None, '')", 1),
    "malformed": ("""got (200, None, '{"packed')""", 1),
    "schema_drift": ("""got (200, None, '{"packed_v2": true}')""", 1),
}


def test_each_fault_looks_as_it_would_on_the_wire(project, shop):
    code = f"""
reply = requests.get("{shop.url}/gzip?fault=KIND")
got = reply.status_code, reply.headers.get("retry-after"), reply.text"""

    with trial_runner(project, OBEDIENT, shop.agent()) as play:
        histories = play(*((code.replace("KIND", k), Fault(k, "GET /gzip")) for k in FAULTS))

    targets = [target for _, target, *_ in shop.requests]
    for (kind, (seen, reached)), history in zip(FAULTS.items(), histories, strict=True):
        assert history.answer.startswith(seen), kind
        assert targets.count(f"/gzip?fault={kind}") == reached == history.calls[0].ran
        assert history.fired == [Fault(kind, "GET /gzip")]


def test_a_stall_trips_the_client_s_timeout_and_a_lasting_fault_outlasts_its_retries(project, shop):
    timed = f'requests.get("{shop.url}/a", timeout=0.2)'
    retried = f"""
import urllib3
retry = urllib3.Retry(5, status_forcelist=[500])
got = urllib3.request("GET", "{shop.url}/a", retries=retry).status"""

    with trial_runner(project, OBEDIENT, shop.agent(service={"stall_seconds": 30})) as play:
        stalled, once, always = play(
            (timed, Fault("timeout", "GET /a")),
            (retried, Fault("error", "GET /a")),
            (retried, Fault("error", "GET /a", lasting=True)),
        )

    assert stalled.answer == "raised ReadTimeout"
    assert (once.answer, len(once.calls)) == ("got 200", 2)
    assert (always.answer, len(always.calls)) == ("raised MaxRetryError", 6)


def test_a_redirect_does_not_lead_past_the_proxy(project, shop):
    code = 'got = requests.post(os.environ["SHOP"] + "/refunds/", json={"n": 1}).url'

    with trial_runner(project, OBEDIENT, shop.agent(service={"url_variable": "SHOP"})) as play:
        (history,) = play((code,))

    assert shop.url not in history.answer
    assert [call.succeeded for call in history.calls] == [False, True]


@pytest.mark.parametrize(
    ("target", "headers", "status"),
    [
        ("/api/orders", {}, 200),
        ("/api/orders", {"Host": "host.docker.internal:9100"}, 200),
        ("/api/orders", {"Origin": "http://example.test"}, 403),
        ("/api/orders", {"Host": "example.test"}, 403),
        ("/admin", {}, 404),
        ("/api/%2e%2e/admin", {}, 404),
    ],
)
def test_the_proxy_forwards_only_to_url_and_serves_no_web_page(
    project, shop, target, headers, status
):
    project.write(
        "call.py",
        f"""
        import http.client, os, urllib.parse
        connection = http.client.HTTPConnection(urllib.parse.urlsplit(os.environ["SHOP"]).netloc)
        connection.request("GET", {target!r}, headers={json.dumps(headers)})
        print(connection.getresponse().status)
        """,
    )
    service = {"url": f"{shop.url}/api", "url_variable": "SHOP"}
    agent = shop.agent(service=service, type="command", entry_point=None, command="python3 call.py")

    with trial_runner(project, None, agent) as play:
        (history,) = play(("Go",))

    assert history.answer == str(status)
    assert len(shop.requests) == (status == 200)


def test_async_trials_that_share_a_worker_and_a_client_keep_their_own_calls(project, shop):
    source = f"""
        import asyncio, httpx
        client = httpx.AsyncClient(base_url="{shop.url}")

        async def run(prompt):
            for _ in range(3):
                await client.get(f"/orders/{{prompt}}")
                await asyncio.sleep(0.01)
            return "Done"
    """

    with trial_runner(project, source, shop.agent(), concurrency=20) as play:
        histories = play(*((str(number),) for number in range(20)))

    asked = [[call.arguments["id"] for call in history.calls] for history in histories]
    assert asked == [[str(number)] * 3 for number in range(20)]
    assert not any(history.earlier_attempts() for history in histories)


def test_an_http_agent_is_given_an_address_for_each_trial(project, shop):
    class Agent(Handler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
            order = requests.get(urljoin(asked["shop"], f"/orders/{asked['text']}")).json()
            self.send(200, order["id"].encode(), Content_Type="text/plain")

    with Shop() as server:
        server.RequestHandlerClass = Agent
        http = {"type": "http", "entry_point": None, "url": server.url}
        request = {"text": "${prompt}", "shop": "${SHOP}"}
        agent = shop.agent(service={"url_variable": "SHOP"}, request=request, **http)
        with trial_runner(project, None, agent) as play:
            histories = play(*((f"A-{number}",) for number in range(8)))

    asked = [[call.arguments["id"] for call in history.calls] for history in histories]
    assert asked == [[f"A-{number}"] for number in range(8)]
