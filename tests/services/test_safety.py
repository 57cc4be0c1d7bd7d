"""Consent, secrets and bad input."""

import json
import socket

import pytest
import yaml

from arena.config import load_config
from arena.errors import ArenaError, ConfigError
from tests.services.shop import REFUND, free_port
from tests.support.project import runs_in

QUICK = {"runs_per_track": 2, "workers": 1}


def agent_that(*lines, on_import=""):
    body = "".join(f"    {line}\n" for line in lines)
    return f"import requests\n{on_import}\ndef run(prompt):\n{body}    return 'Done with A-17.'\n"


@pytest.mark.parametrize("when", ["in a trial", "on import"])
def test_without_consent_no_write_reaches_the_service_and_the_run_names_it(project, shop, when):
    post = f"requests.post('{shop.url}/orders/17/refunds', json={{}})"
    source = agent_that(post) if when == "in a trial" else agent_that(on_import=post)

    with pytest.raises(ArenaError, match="held back POST /orders/17/refunds") as refused:
        project.run(source, REFUND, agent=shop.agent(allow_real_writes=False), **QUICK)

    assert "allow_real_writes: true" in str(refused.value)
    assert shop.posts() == []


def test_the_line_that_a_refusal_prints_serves_the_request_once_pasted(project, shop):
    source = agent_that(f"requests.post('{shop.url}/orders/17/refunds', json={{}}).json()['ok']")
    with pytest.raises(ArenaError) as refused:
        project.run(source, REFUND, agent=shop.agent(allow_real_writes=False), **QUICK)
    [line] = [line for line in str(refused.value).splitlines() if "returns:" in line]
    agent = shop.agent(allow_real_writes=False, tools=yaml.safe_load(line))

    report = project.run(source, REFUND, agent=agent, **QUICK)

    assert {run.verdict for run in runs_in(report)} == {"pass"}
    assert "cannot reach" not in report.model_dump_json()
    assert set(shop.posts()) <= {"/reset"}


def test_reads_and_the_reset_need_no_consent(project, shop):
    source = agent_that(f"requests.get('{shop.url}/orders/1')", f"requests.post('{shop.url}/find')")
    tools = [{"name": "POST /find", "writes": False}]
    source = source.replace("Done with A-17.", "Order A-17 is worth $40.")
    agent = shop.agent(state=True, allow_real_writes=False, tools=tools)

    report = project.run(source, REFUND, agent=agent, **QUICK)

    assert {run.verdict for run in runs_in(report)} == {"pass"}
    assert set(shop.posts()) == {"/find", "/reset"}


def test_no_credential_reaches_a_file_even_if_the_service_and_the_agent_repeat_it(project, shop):
    secrets = ["plainbearerword", "cookie-of-the-agent", "querykeyword", "headerkeyword"]
    headers = {"Authorization": f"Bearer {secrets[0]}", "Cookie": f"sid={secrets[1]}"}
    headers["X-Api-Key"] = secrets[3]
    source = agent_that(
        f"reply = requests.get('{shop.url}/echo?key={secrets[2]}', headers={headers})",
        "raise ValueError(' '.join([reply.url, reply.text, reply.cookies['session']]))",
    )

    report = project.run(source, REFUND, agent=shop.agent(), **QUICK)

    kept = [path.read_bytes() for path in (project.folder / "reports").rglob("*") if path.is_file()]
    written = b"".join([*kept, report.model_dump_json().encode()])
    assert b"/echo" in written and secrets[0] in str(shop.requests)
    for secret in [*secrets, "c00kie-from-the-service"]:
        assert secret.encode() not in written


@pytest.mark.parametrize("state", [False, True])
def test_a_service_that_is_down_stops_the_run_and_blames_nobody(project, shop, state):
    shop.url = f"http://127.0.0.1:{free_port()}"
    source = agent_that(f"requests.get('{shop.url}/a')")

    report = project.run(source, REFUND, agent=shop.agent(state=state), **QUICK)

    assert f"The service `shop` at {shop.url} cannot be reached" in report.stopped
    assert (report.findings, runs_in(report)) == ([], [])


def test_a_request_that_the_service_itself_drops_is_unknown(project, shop):
    source = agent_that(f"requests.post('{shop.url}/broken')")

    report = project.run(source, REFUND, agent=shop.agent(), **QUICK)

    assert {run.verdict for run in runs_in(report)} == {"unknown"}
    assert "broke off" in runs_in(report)[0].reason and report.findings == []


def test_a_port_in_use_is_named(project, shop):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        listen = f"127.0.0.1:{taken.getsockname()[1]}"
        with pytest.raises(ArenaError, match=f"shop.listen: Arena cannot listen on {listen}"):
            project.run(agent_that(), REFUND, agent=shop.agent(service={"listen": listen}))


@pytest.mark.parametrize("line", ["pass", "raise OSError('no route to the real service')"])
def test_an_agent_that_never_calls_the_proxy_neither_passes_nor_fails(project, shop, line):
    agent = shop.agent(service={"url_variable": "SHOP_URL"})

    report = project.run(agent_that(line), REFUND, agent=agent, **QUICK)

    assert {run.verdict for run in runs_in(report)} == {"unknown"}
    assert sum("take the address from SHOP_URL" in note for note in report.notices) == 1
    assert report.findings == []


def test_a_task_that_needs_no_request_passes_beside_one_that_does(project, shop):
    source = agent_that(f"if 'refund' in prompt: requests.get('{shop.url}/a')")
    tasks = [{"id": "hello", "prompt": "Hello", "expected_keywords": ["Done"]}, *REFUND]

    report = project.run(source, tasks, agent=shop.agent(), runs_per_track=4, concurrency=1)

    assert [run.verdict for run in runs_in(report)] == ["pass"] * 4
    assert not any("proxy" in note for note in report.notices)


@pytest.mark.parametrize(
    ("service", "said"),
    [
        ({"url": "shop.test"}, "must be an http:// or https:// address"),
        ({"url": "http://bo:hunter22@shop.test"}, "must hold no password"),
        ({"url": "http://shop.test:port"}, "port that is not a number"),
        ({"listen": "everywhere"}, "must be a host and a port"),
        ({"url_variable": None}, "Give that service a `url_variable` or a `listen`"),
        ({"routes": [{"match": "/refunds"}]}, "must be a method and a path"),
        ({"routes": [{"match": "GET /a?b=1"}]}, "Move that to `when`"),
        ({"routes": [{"match": "POST /a", "when": {"b": 1}}]}, "no `name`"),
        ({"routes": [{"match": "POST /a", "write": True}]}, "'writes'"),
    ],
)
def test_a_bad_setting_is_refused_with_its_fix(service, said):
    service = {"name": "shop", "url": "http://shop.test", "url_variable": "SHOP", **service}
    agent = {"name": "A", "type": "command", "command": "true", "services": [service]}

    with pytest.raises(ConfigError) as refused:
        load_config({"agent": agent})

    assert said in str(refused.value) and "hunter22" not in str(refused.value)


def test_a_misspelt_lookup_is_refused(project, shop):
    routes = [{"match": "GET /a", "name": "status"}, {"match": "POST /a", "lookup": "statos"}]

    with pytest.raises(ArenaError, match=r"there is no tool 'statos'.*'status'"):
        project.run(agent_that(), REFUND, agent=shop.agent(service={"routes": routes}))


def test_init_writes_a_config_that_check_plays(project, shop):
    project.write("agent.py", agent_that(f"requests.post('{shop.url}/refunds', json={{}})"))

    made = project.arena("init", "--service", shop.url, "--allow-real-writes", "--prompt", "Refund")
    assert (made.returncode, shop.requests) == (0, [])
    checked = json.loads(project.arena("check", "--json").stdout)

    assert checked["trial"]["calls"] == 1 and shop.posts() == ["/refunds"]


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("bot.mjs", {"url_variable": "SERVICE_URL"}),
        ("http://bot.test", {"listen": "127.0.0.1:9100"}),
    ],
)
def test_init_tells_an_outside_agent_how_to_find_the_proxy(project, entry, expected):
    project.write("bot.mjs", "")

    project.arena("init", entry, "--service", "http://shop.test")

    agent = yaml.safe_load((project.folder / "arena.yaml").read_text())["agent"]
    assert agent["services"] == [{"name": "service", "url": "http://shop.test", **expected}]
    assert not load_config(project.folder / "arena.yaml").agent.allow_real_writes


def test_the_model_proxy_takes_a_fixed_address_too(project, shop):
    listen = f"127.0.0.1:{free_port()}"
    source = agent_that(
        f"requests.get('http://{listen}/v1/models')",
        f"requests.get('http://{listen}/v1/models', headers={{'anthropic-version': '1'}})",
    )
    proxy = {"listen": listen, "openai_url": f"{shop.url}/o/v1", "anthropic_url": f"{shop.url}/a"}

    project.run(source, REFUND, agent={"model_proxy": proxy}, runs_per_track=2)

    assert [target for _, target, *_ in shop.requests] == ["/o/v1/models", "/a/v1/models"] * 2
