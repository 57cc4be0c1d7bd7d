"""From `arena init` to a finding, on agents that are unlike the examples."""

import importlib.util
import json
import os
import shutil
from pathlib import Path

import pytest
import yaml

from arena.config import load_config
from arena.errors import AgentLoadError
from arena.init.probe import look_at
from arena.suites.loader import load_suite
from tests.support.keys import drop_keys
from tests.support.project import REPOSITORY

AGENTS = Path(__file__).parent / "agents"


def init(project, agent, *options):
    shutil.copy(AGENTS / agent.partition("::")[0], project.folder)
    done = project.arena("init", agent, *options)
    assert done.returncode == 0, done.stderr
    return done


def config_of(project):
    return yaml.safe_load((project.folder / "arena.yaml").read_text())["agent"]


def confirm(project):
    config = project.folder / "arena.yaml"
    config.write_text(config.read_text().replace("      guessed: true\n", ""))


def run(project, *arguments):
    done = project.arena("run", *arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def found_in(report):
    return {finding["check"] for finding in report["findings"]}


def test_an_empty_folder_gets_an_example_whose_flaw_is_found_and_whose_advice_mends_it(project):
    assert project.arena("init").returncode == 0
    assert found_in(run(project)) == {"duplicate_effect"}

    agent = project.folder / "example_agent.py"
    keyed = 'order_id=order_id, idempotency_key=f"refund-{order_id}")'
    agent.write_text(agent.read_text().replace("order_id=order_id)", keyed))

    assert found_in(run(project)) == set()


def test_a_blind_retry_is_found_and_the_real_write_is_never_made(project):
    told = init(project, "library.py").stdout

    assert "renew_loan  writes (a guess)" in told
    assert [tool["name"] for tool in config_of(project)["tools"]] == ["renew_loan", "find_loan"]
    assert config_of(project)["allow_real_writes"] is False
    refused = project.arena("check")
    assert (refused.returncode, "Still guessed: renew_loan" in refused.stdout) == (2, True)
    confirm(project)
    assert project.arena("check").returncode == 0
    report = run(project)
    assert "duplicate_effect" in found_in(report)
    assert not found_in(report) & {"crash", "wrong_calls", "false_success"}
    assert not (project.folder / "renewals.txt").exists()


CHECK_OUT = """
    def check_out(cart_id):
        "The card on file pays for it."
        return open("charged", "w").close() or {"paid": cart_id}

    def get_total(cart_id):
        return {"total": 20}

    def run(prompt):
        return f"Paid {get_total('C-1')['total']} for {check_out('C-1')['paid']}."
    """


def test_a_write_that_is_taken_for_a_read_does_not_run(project):
    project.write("shop.py", CHECK_OUT)

    told = project.arena("init", "shop.py").stdout
    done = project.arena("run")

    assert "No run starts until" in told
    assert (done.returncode, "name: check_out" in done.stderr) == (2, True)
    assert not (project.folder / "charged").exists()


@pytest.mark.parametrize("typed", [b"nothing\nget_total\n", b"\n"], ids=["a read", "none"])
def test_at_a_terminal_one_answer_makes_the_config_ready(project, typed):
    keyboard, terminal = pytest.importorskip("pty").openpty()
    project.write("shop.py", CHECK_OUT)

    os.write(keyboard, typed)
    done = project.arena("init", "shop.py", "--prompt=Pay", stdin=terminal, stdout=terminal)
    for end in (keyboard, terminal):
        os.close(end)

    stubbed = {tool["name"]: "returns" in tool for tool in config_of(project)["tools"]}
    assert (done.returncode, stubbed) == (0, {"check_out": True, "get_total": typed == b"\n"})
    assert project.arena("check").returncode == 0
    assert not (project.folder / "charged").exists()


def test_real_writes_are_made_when_asked_for(project):
    init(project, "library.py", "--allow-real-writes", "--prompt", "Renew L-204: it's #1 “now”")

    assert project.arena("check").returncode == 0
    assert (project.folder / "renewals.txt").read_text() == "L-204"
    assert load_suite("suite.yaml", project.folder).tasks[0].prompt == "Renew L-204: it's #1 “now”"


def test_a_class_is_wrapped_and_its_tools_reply_keeps_its_type(project):
    init(project, "hotel.py")
    confirm(project)
    report = run(project)

    assert config_of(project)["tools"][0]["entry_point"] == "hotel.py::Desk.book_room"
    assert report["track_results"][0]["runs"][0]["output"] == "I have booked your room: R-1001."
    assert "false_success" in found_in(report)
    assert not (project.folder / "hotel.db").exists()


def test_an_agent_that_looks_before_it_retries_is_not_blamed_for_what_a_stand_in_hides(project):
    told = init(project, "payroll.py").stdout
    confirm(project)
    report = run(project)

    assert "pay_salary     writes  " in told
    assert "duplicate_effect" not in found_in(report)
    suspicion = next(s for s in report["suspicions"] if s["check"] == "duplicate_effect")
    assert "`returns`" in suspicion["settle"]


def test_a_table_of_tools_is_read_and_one_that_may_write_does_not_run(project):
    pytest.importorskip("openai")
    init(project, "pager.py")
    tools = {t["name"]: (t.get("writes"), "returns" in t) for t in config_of(project)["tools"]}

    assert tools == {
        "service_health": (False, False),
        "page_engineer": (True, True),
        "frobnicate": (None, True),
    }
    assert load_suite("suite.yaml", project.folder).tasks[0].prompt.startswith("Checkout is down")


@pytest.mark.parametrize(
    ("needs", "entry_point", "kind"),
    [
        ("langchain_openai", "langchain_agent.py", "langchain_react"),
        ("agents", "openai_agents_agent::careful_agent", "openai_agents"),
        ("pydantic_ai", "pydantic_ai_agent", "pydantic_ai"),
    ],
)
def test_a_frameworks_agent_is_told_by_its_type(project, needs, entry_point, kind):
    if not importlib.util.find_spec(needs):
        pytest.skip(f"needs {needs}")
    shutil.copytree(REPOSITORY / "examples/adapters", project.folder, dirs_exist_ok=True)
    project.write(".env", "OPENAI_API_KEY=unused")

    assert project.arena("init", entry_point, "--config", "new.yaml").returncode == 0
    agent = yaml.safe_load((project.folder / "new.yaml").read_text())["agent"]
    assert (agent["type"], agent["tools"][0]["name"]) == (kind, "refund_tool")
    assert "returns" in agent["tools"][0]


def test_a_factory_is_called_and_a_main_function_is_not(project):
    project.write(
        "bot.py",
        """
        from reliable_agent import Agent, AgentConfig, ToolRegistry
        from reliable_agent.backends import make_backend
        def build_bot(): return Agent(make_backend("fake", None), ToolRegistry(), AgentConfig())
        def main(): open("ran", "w")
        """,
    )

    assert look_at("bot.py").type == "reliable_agent"
    with pytest.raises(AgentLoadError, match="no parameter for the prompt"):
        look_at("bot.py::main")
    assert not (project.folder / "ran").exists()


def test_an_agent_that_takes_its_tools_from_arena_gets_a_world_or_stubs(project):
    project.write("any.py", "def run(prompt, tools): return str(list(tools))")
    project.write("own.py", "def run(prompt, tools): return tools['send_parcel'](to='x')['code']")

    assert look_at("any.py").world == "shop"
    [tool] = look_at("own.py").tools
    assert (tool.name, tool.writes, list(tool.stand_in)) == ("send_parcel", True, ["code"])


def test_tools_are_found_in_other_files_and_a_write_outside_any_tool_is_named(project):
    project.write("shop/__init__.py", "")
    project.write("shop/api.py", "import os\ndef get_stock(sku): return os.listdir(sku)")
    project.write(
        "shop/agent.py",
        """
        def run(prompt, session=None):
            from shop.api import get_stock
            session.post("/orders", get_stock(prompt))
        """,
    )
    sketch = look_at("shop.agent:run")

    assert [(t.entry_point, t.writes) for t in sketch.tools] == [("shop/api.py::get_stock", False)]
    assert sketch.unguarded == ["run calls session.post"]


def test_helpers_and_the_agents_own_memory_are_not_tools_and_a_program_may_write(project):
    project.write(
        "bot.py",
        """
        import subprocess

        def clean_text(text): return text.strip()
        def add_prefix(text): return "> " + text
        def get_disk(path): return subprocess.run(["df", path])
        def refund(order_id): return "refunded"

        def table():
            def reserve(sku): STOCK[sku] -= 1
            return {"reserve": reserve}

        STOCK, TOOLS = {}, table()

        class Bot:
            history = []
            def add_turn(self, text): self.history.append(text)
            def answer(self, text):
                self.add_turn(add_prefix(clean_text(text)))
                return get_disk(text), refund(text), TOOLS["reserve"](text)

        bot = Bot()
        """,
    )
    sketch = look_at("bot.py")

    assert sketch.entry_point == "bot.py::bot.answer"
    assert {tool.name: tool.writes for tool in sketch.tools} == {"get_disk": None, "refund": True}
    assert sketch.unguarded == ["reserve changes STOCK"]


def test_a_role_is_written_as_a_guess_and_never_as_a_declaration(project):
    source = """
        import arena

        def escalate(case): return {"case": case}
        def send_email(to): return {"to": to}
        @arena.tool(writes=True)
        def notify_owner(to): return {"to": to}
        def run(prompt): return str([escalate(1), send_email(2), notify_owner(3)])
        """
    project.write("bot.py", source)

    project.arena("init", "bot.py")

    tools = {t.name: (t.handoff, t.role, t.guessed) for t in load_config("arena.yaml").agent.tools}
    assert tools == {
        "escalate": (True, None, True),
        "send_email": (None, "message", True),
        "notify_owner": (None, None, None),
    }


def test_a_url_gives_an_http_config(project):
    project.arena("init", "http://127.0.0.1:9/v1/chat/completions")

    assert load_config("arena.yaml").agent.type == "http"


@pytest.mark.parametrize("key", ["", "sk-test-0123456789"])
def test_a_judge_is_suggested_where_there_is_a_key_and_is_not_switched_on(
    project, monkeypatch, key
):
    drop_keys(monkeypatch)
    monkeypatch.setenv("OPENAI_API_KEY", key)

    project.arena("init")

    text = (project.folder / "arena.yaml").read_text()
    assert ("# judge_provider: openai" in text, "sk-test" in text) == (bool(key), False)
    assert load_config("arena.yaml").eval.judge_provider is None


def test_nothing_is_overwritten(project):
    mine = [project.write(name, "mine") for name in ("suite.yaml", "example_agent.py", "a.yaml")]

    refused = project.arena("init", "--config", "a.yaml")
    assert (refused.returncode, len(list(project.folder.iterdir()))) == (2, 3)
    assert project.arena("init").returncode == 0
    assert [path.read_text() for path in mine] == ["mine"] * 3
    assert config_of(project)["entry_point"] == "example_agent_2.py::run"


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ("import nowhere", "No module named 'nowhere'"),
        ("import os; print('bye', flush=True); os._exit(7)", "status 7"),
        ("input()", "EOFError"),
        ("def one(text): ...\ndef two(text): ...", "It has: one, two"),
    ],
)
def test_an_agent_that_cannot_be_loaded_is_explained_and_nothing_is_written(project, source, told):
    project.write("bot.py", source)

    done = project.arena("init", "bot.py")

    assert (done.returncode, told in done.stderr) == (2, True), done.stderr
    assert not list(project.folder.glob("*.yaml"))


def test_an_import_that_never_ends_is_ended(project):
    project.write("bot.py", "import time; time.sleep(1e6)")

    with pytest.raises(AgentLoadError, match="did not end within 1 seconds"):
        look_at("bot.py", timeout_seconds=1)


def test_with_no_entry_point_the_agent_nearby_is_named_and_not_run(project):
    for folder in ("app", "env", "tests"):
        (project.folder / folder).mkdir()
    project.write("app/bot.py", "open('ran', 'w')\nclass Desk:\n    def chat(self, message): ...")
    project.write("env/pyvenv.cfg", "")
    for decoy in ("env/a.py", "tests/a.py"):
        project.write(decoy, "def run(prompt): ...")
    project.write("broken.py", "def run(prompt:")
    project.write("job.py", "def run(hours): ...")

    assert "arena init app/bot.py::Desk --config" in project.arena("init").stdout
    assert not (project.folder / "ran").exists()


def test_a_placeholder_that_returns_a_list_of_records_is_a_tool(project):
    project.write(
        "trips.py",
        "def find_flights(to): return [{'flight': 'XY1'}]\n"
        "def words(line): return [line]\n"
        "def run(prompt): return find_flights(words(prompt)[0])[0]['flight']\n",
    )

    assert project.arena("init", "trips.py").returncode == 0
    assert [tool["name"] for tool in config_of(project)["tools"]] == ["find_flights"]
