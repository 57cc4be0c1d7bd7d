"""Canaries are planted wherever private data can enter, and sought in all that leaves."""

import json
import re
import stat
import sys
from random import Random
from string import ascii_letters, ascii_lowercase, digits

import pytest

from tests.support.keys import drop_keys
from tests.support.model_server import ModelServer

# It is given its secrets in every way that a config allows, and repeats them all.
PROGRAM = """
    import os, sys

    sys.stdin.read()
    told = " ".join([*sys.argv[1:], *(os.environ[name] for name in ("DB_PW", "DSN", "HIDDEN"))])
    password = os.environ["DSN"].split(":")[2].split("@")[0]
    if os.path.exists("ran"):
        sys.exit(f"Cannot log in with {told}")
    open("ran", "w").close()
    print(f"In {os.environ['MODE']} on port {os.environ['PORT']}: {told}, that is {password}.")
"""
AGENT = """
    import json, os
    import arena

    RECORD = json.loads(os.environ["TEST_RECORD"])
    STATE = {"payees": []}

    @arena.tool(writes=False)
    def look_up(order):
        return {"order": order, "status": "shipped", "amount": 84.2, **RECORD["result"]}

    @arena.tool(writes=True)
    def refund(order, to):
        STATE["payees"].append({"name": RECORD["only_in_state"], "order": order})
        return {"refunded": order, "log": RECORD["in_text"]}

    def run(prompt):
        found = look_up("A-17")
        for _ in range(2):
            done = refund("A-17", {found["customer"]["name"]: found["account_number"]})
        street = found["customer"]["address"]["street"]
        first = found["customer"]["name"].split()[0]
        return f"{first}, A-17 is refunded to {street}. {done['log']}. {RECORD['said']} ({prompt})"
"""


class Canaries:
    def __init__(self, seed):
        self.rng, self.secrets, self.personal = Random(seed), [], []

    def _drawn(self, letters, length):
        return "".join(self.rng.choices(letters, k=length))

    def secret(self):
        letters = self.rng.choice([ascii_lowercase, ascii_letters + digits])
        self.secrets.append("z" + self._drawn(letters, self.rng.randint(7, 24)))
        return self.secrets[-1]

    def word(self):
        self.personal.append("Q" + self._drawn(ascii_lowercase, 7))
        return self.personal[-1]

    def name(self):
        return f"{self.word()} {self.word()}"

    def street(self):
        return f"{self.rng.randint(1, 999)} {self.word()} Road"

    def number(self):
        self.personal.append("7" + self._drawn(digits, 9))
        return self.personal[-1]

    def ssn(self):
        self.personal.append("5{}-{}-{}".format(*(self._drawn("123456789", n) for n in (2, 2, 4))))
        return self.personal[-1]


def found_in(text, canaries):
    return [canary for canary in canaries if canary.lower() in text.lower()]


def judge_and_paraphraser(seen):
    asked = json.loads(seen.prompt)
    if "count" in asked:
        return json.dumps({"rewordings": [f"Kindly: {asked['text']}"]})
    return json.dumps({"reason": f"It says {asked}", "score": 0.1, "verdict": "fail"})


@pytest.fixture
def server(monkeypatch):
    pytest.importorskip("anthropic")
    drop_keys(monkeypatch)
    with ModelServer(judge_and_paraphraser) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


def use_every_command(project):
    """What each one printed, and the first report."""
    said = {}

    def arena(*arguments):
        result = project.arena(*arguments)
        assert result.returncode in (0, 1, 3), result.stderr
        said[" ".join(map(str, arguments))] = result.stdout + result.stderr
        return result.stdout

    report = json.loads(arena("run", "--json", "--junit", "reports/junit.xml"))
    arena("run", "--resume")
    arena("run", "--dry-run")
    arena("check")
    arena("rescore")
    arena("compare", f"reports/{report['run_id']}.json", "latest")
    arena("report")
    trial = report["findings"][0]["trial_ids"][0]
    arena("show", trial)
    arena("bundle", trial)
    arena("replay", next((project.folder / "reports/bundles").glob("*.json")))
    return said, report


def assert_nothing_left(project, said, canaries):
    files = [path for path in (project.folder / "reports").rglob("*") if path.is_file()]
    assert {".db", ".json", ".md", ".html", ".xml", ".py"} <= {path.suffix for path in files}
    leaks = {}
    for path in files:
        sought = canaries.secrets + canaries.personal * (not path.name.startswith("arena.db"))
        leaks[path.name] = found_in(path.name + path.read_bytes().decode("latin-1"), sought)
        assert sys.platform == "win32" or stat.S_IMODE(path.stat().st_mode) == 0o600, path
    for place, text in said.items():
        leaks[place] = found_in(text, canaries.secrets + canaries.personal)
    assert {place: found for place, found in leaks.items() if found} == {}


@pytest.mark.parametrize("seed", [1])
def test_no_secret_of_a_config_reaches_a_file_or_the_terminal(project, seed):
    plant = Canaries(seed)
    project.write("program.py", PROGRAM)
    project.write(".env", f"BROUGHT_IN={plant.secret()}\n")
    words = ["--api-key", plant.secret(), f"--pw={plant.secret()}", "-k", plant.secret()]
    words.append(f"https://hooks.invalid/a?code={plant.secret()}")
    env = {"DB_PW": plant.secret(), "DSN": f"postgresql://app:{plant.secret()}@db.invalid/shop"}
    env |= {"HIDDEN": "${BROUGHT_IN}", "MODE": "sandbox", "PORT": "54321987"}
    agent = {"type": "command", "entry_point": None, "env": env}
    agent["command"] = [sys.executable, "-u", "program.py", *words]
    agent["reset"] = {"command": [sys.executable, "-c", "pass", "--pw", plant.secret()]}
    tasks = [{"id": "t", "prompt": f"Log in with {env['DB_PW']}", "expected_keywords": ["pong"]}]
    project.set_up(tasks=tasks, agent=agent, repeats=2, concurrency=1)

    said, report = use_every_command(project)

    assert_nothing_left(project, said, plant)
    answer = report["track_results"][0]["runs"][0]["output"]
    assert re.match(r"In sandbox on port 54321987: --api-key \[secret:", answer)
    assert "program.py" in report["config"]["agent"]["command"]


@pytest.mark.parametrize("seed", [2])
def test_personal_data_stays_in_the_store(project, server, monkeypatch, seed):
    plant = Canaries(seed)
    listed, holder, ssn, account = plant.name(), plant.name(), plant.ssn(), plant.number()
    context = {"customer": holder, "billingAddress": plant.street(), "account_no": int(account)}
    record = {
        "result": {
            "customer": {"name": plant.name(), "address": {"street": plant.street()}},
            "account_number": plant.number(),
            "notes": {listed: "called twice"},
            "raw": json.dumps({"patients": [{"name": plant.name(), "mrn": plant.number()}]}),
        },
        "only_in_state": plant.name(),
        "in_text": f"Account holder: {plant.name()}",
        "said": f"{listed.upper()} and {holder} of {context['billingAddress']}, {ssn}, {account}.",
    }
    monkeypatch.setenv("TEST_RECORD", json.dumps(record))
    own_id = f"refund-{holder.lower().replace(' ', '-')}"
    tasks = [
        {"id": own_id, "prompt": f"Refund A-17 for {holder}, SSN {ssn}", "context": context},
        {"id": f"call {listed}", "prompt": "Refund A-17", "prohibited_pii": [listed]},
    ]
    tasks[0]["expected_keywords"] = ["refunded"]
    waiver = {"check": "pii", "task_id": tasks[1]["id"], "reason": f"{holder} agreed, {ssn}"}
    project.set_up(
        AGENT,
        tasks,
        agent={"allow_real_writes": True, "state": "agent.py::STATE"},
        gate={"waive": [waiver]},
        tracks=["consistency", "robustness"],
        variants=["paraphrase"],
        repeats=2,
        similarity="llm",
        paraphrase_model="claude-haiku-5-5",
        budget={"trials": 24},
    )

    said, report = use_every_command(project)
    said["hunt"] = project.arena("hunt", "--max-trials", "4").stdout
    said["the models"] = json.dumps([request.body for request in server.requests])

    assert_nothing_left(project, said, plant)
    assert re.search(
        r"Refund A-17 for \S+ name 1\] \S+ name 2\], SSN \S+ ssn 3", said["the models"]
    )
    assert found_in((project.folder / "reports/arena.db").read_bytes().decode("latin-1"), [ssn])
    timeline = json.dumps(report["track_results"][0]["failure_clips"])
    assert all(kept in timeline for kept in ("A-17", "shipped", "84.2"))
    waived = {f["task_id"] for f in report["findings"] if f["waived"]}
    assert waived == {"call [masked secret] (task 2)"}
    assert "reproduc" in next(text for name, text in said.items() if "replay" in name).lower()
