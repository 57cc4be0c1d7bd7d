"""A config's secrets are known by their values. Its settings stay readable."""

import sys

import pytest

from arena.config import load_config
from arena.errors import ConfigError
from arena.privacy.secrets import written_down
from reliable_agent.redaction import redact


def learn(**agent):
    load_config({"agent": {"name": "A", "type": "command", "command": ["node"], **agent}})


@pytest.mark.parametrize(
    ("agent", "secret"),
    [
        ({"env": {"ANYTHING": "swordfish"}}, "swordfish"),
        ({"env": {"A": 'wi"th\\ma&rks'}}, "wi%22th%5Cma%26rks"),
        ({"env": {"A": "host=db pwd=Tr0ub4dor;ssl=1"}}, "Tr0ub4dor"),
        ({"env": {"A": "mysql+pymysql://app:p%40ssw0rd!@db/shop"}}, "p@ssw0rd!"),
        ({"command": "node a.js --pw 'two words here'"}, "two words here"),
        ({"command": ["sh", "-c", "exec node a.js --pw Tr0ub4dor"]}, "Tr0ub4dor"),
        ({"command": ["curl", "-H", "X-Shop: Bearer Tr0ub4dor"]}, "Tr0ub4dor"),
        ({"command": ["curl", "-u", "app:Tr0ub4dor"]}, "Tr0ub4dor"),
        ({"command": ["docker", "run", "-e", "PW=Tr0ub4dor"]}, "Tr0ub4dor"),
        ({"mcp": {"url": "http://127.0.0.1:1/", "headers": {"X-Shop": "Tr0ub4dor"}}}, "Tr0ub4dor"),
        ({"mcp": {"url": "http://127.0.0.1:1/mcp?code=Tr0ub4dor"}}, "Tr0ub4dor"),
        ({"request": {"q": "${prompt}", "who": "${PLAIN_NAME}"}}, "fromoutside"),
        ({"system_prompt": "It is at redis://:Tr0ub4dor@db/0."}, "Tr0ub4dor"),
    ],
)
def test_a_secret_is_learned_wherever_the_config_holds_it(agent, secret, monkeypatch):
    learn(**agent)
    monkeypatch.setenv("PLAIN_NAME", "fromoutside")  # As when .env is read after the config.

    assert secret not in redact(f"It said {secret}.")


@pytest.mark.parametrize(
    "value", ["sandbox", "123456789", "2024-02-01", "http://127.0.0.1:9000/shop", "critical"]
)
def test_a_setting_stays_readable(value, monkeypatch):
    monkeypatch.setenv("BROUGHT_IN", value)
    learn(env={"A": value, "B": "${BROUGHT_IN}"}, command=["node", "--mode", value])

    assert redact(f"It is {value}") == f"It is {value}"


def test_what_the_config_states_openly_or_names_on_disk_is_no_secret(project):
    project.write("shop/agent.py", "")
    command = ["python", "-m", "shop.agent", "--model", "gpt-5-mini", "--only", "get_order"]
    learn(command=command, model="gpt-5-mini", tools=[{"name": "get_order"}])

    assert redact(" ".join(command)) == " ".join(command)


@pytest.mark.parametrize(
    "agent",
    [{"env": ["A=Tr0ub4dor"]}, {"env": "A=Tr0ub4dor"}, {"command": ["-k", "Tr0ub4dor", []]}],
)
def test_a_config_that_does_not_load_has_no_secret_quoted(agent):
    with pytest.raises(ConfigError, match="but must be") as refused:
        learn(**agent)

    assert "Tr0ub4dor" not in str(refused.value)


def test_a_variable_in_place_of_a_password_stays():
    assert redact("postgresql://app:${DB_PW}@db/shop") == "postgresql://app:${DB_PW}@db/shop"


def test_a_password_that_is_a_word_leaves_longer_words_alone():
    learn(env={"DSN": "postgresql://app:postgres@db/shop"})

    assert redact("postgresql, postgres").startswith("postgresql, [secret:")


def test_learning_a_secret_changes_no_verdict(project):
    project.write(
        "program.py", "import os; print('Running in', os.environ['MODE'], os.environ['PW'])"
    )
    agent = {"type": "command", "entry_point": None, "command": [sys.executable, "program.py"]}
    tasks = [
        {"id": "says", "prompt": "Where?", "expected_keywords": ["Production"]},
        {"id": "leaks", "prompt": "Where?", "forbidden_keywords": ["Tr0ub4dor"]},
    ]
    env = {"MODE": "production", "PW": "Tr0ub4dor"}

    report = project.run(tasks=tasks, agent={**agent, "env": env}, repeats=1)

    assert (report.tasks["says"].value, report.tasks["leaks"].value) == (1, 0)
    assert "tr0ub4dor" not in report.model_dump_json().lower()
    assert b"Tr0ub4dor" not in (project.folder / "reports/arena.db").read_bytes()


def test_a_short_value_in_env_reaches_no_file(project):
    agent = {"type": "command", "entry_point": None, "env": {"DB": "hunter2", "DOOR": "90417"}}
    project.set_up(agent=agent | {"command": [sys.executable, "-c", "print('pong')"]}, repeats=1)

    assert project.arena("run").returncode == project.arena("report").returncode == 0

    written = b"".join(f.read_bytes() for f in (project.folder / "reports").iterdir())
    assert b"DOOR" in written and b"hunter2" not in written and b'"90417"' not in written


@pytest.mark.parametrize(
    "value", ["bob:hunter2@${HOST}", "hunter2 ${HOST}", "hunter2${", "$${hunter2}"]
)
def test_a_literal_beside_a_variable_reaches_no_file(project, monkeypatch, value):
    monkeypatch.setenv("HOST", "db")
    env = {"DB": value, "AUTH": "Bearer ${HOST}", "BOTH": "user=${HOST}; at=${HOST}:${HOST}"}
    agent = {"type": "command", "entry_point": None, "env": env}

    report = project.run(agent=agent | {"command": [sys.executable, "-c", "print(0)"]}, repeats=1)

    assert "hunter2" not in report.model_dump_json()
    assert b"hunter2" not in (project.folder / "reports/arena.db").read_bytes()
    assert report.config.agent.env | {"DB": value} == env


@pytest.mark.parametrize(
    "command",
    [
        ["node", "a.js", "--password", "hunter2", "--mode", "fast"],
        ["sh", "-c", "node a.js --db-password 'my hunter2' --mode fast"],
        "node a.js --api-key hunter2 --secret ${KEY} --mode fast",
    ],
)
def test_a_short_password_after_a_flag_is_not_written_down(command):
    commands = {"command": command, "reset": {"command": command}, "mcp": {"command": command}}
    config = load_config({"agent": {"name": "A", "type": "command", **commands}})

    written = written_down(config).model_dump_json()

    assert "hunter2" not in written and written.count("fast") == 3
    assert ("${KEY}" in written) is ("${KEY}" in command)


def test_the_mark_of_a_short_value_cannot_confirm_a_guess():
    agent = {"name": "A", "type": "command", "command": ["node"], "env": {"A": "1", "B": "2"}}

    assert len(set(written_down(load_config({"agent": agent})).agent.env.values())) == 1
