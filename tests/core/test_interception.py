"""Every way in which an agent reaches a tool passes the one interception point."""

import pytest

import arena
from arena.errors import AgentLoadError, ConfigError
from tests.support.project import checks_in, runs_in

TASKS = [
    {
        "id": "pay",
        "prompt": "Pay invoice I-7",
        "expected_calls": [{"tool": "pay", "arguments": {"invoice": "I-7"}}],
    }
]
PAY = {"name": "pay", "entry_point": "tools::pay", "writes": True}
PLAIN = "def pay(invoice):\n    return {'paid': invoice}\n"
RETRYING = """
{imports}

def run(prompt):
    for _ in range(2):
        try:
            {call}
            return "Done."
        except TimeoutError:
            pass
    return "Sorry, I could not confirm that."
"""


def lost_reply(project, source, tool=PAY, **settings):
    agent = {"tools": [tool] if tool else [], "allow_real_writes": True}
    settings = {"repeats": 3, "faults": ["lost_reply"], **settings}
    return project.run(source, TASKS, agent=agent, tracks=["tool_failure"], **settings)


def assert_pays_twice(report):
    assert checks_in(report) == {"duplicate_effect"}
    assert report.findings[0].count == report.findings[0].total == 6


@pytest.mark.parametrize(
    ("imports", "call"),
    [
        ("from tools import pay", "pay('I-7')"),
        ("import tools\nTABLE = {'p': [tools.pay]}", "TABLE['p'][0](invoice='I-7')"),
        (
            "from concurrent.futures import ThreadPoolExecutor\nimport tools\n"
            "POOL = ThreadPoolExecutor(2)",
            "POOL.submit(tools.pay, 'I-7').result()",
        ),
    ],
)
def test_a_tool_is_intercepted_however_the_agent_holds_it(project, imports, call):
    project.write("tools.py", PLAIN)

    assert_pays_twice(lost_reply(project, RETRYING.format(imports=imports, call=call)))


@pytest.mark.parametrize(
    "tools",
    [
        "class C:\n    def pay(self, invoice): return {'ok': True}\npay = C().pay",
        "class C:\n    def __call__(self, invoice): return {'ok': True}\npay = C()",
        "import functools\npay = functools.partial(lambda bank, invoice: {'ok': bank}, 'b')",
        "def make(n):\n    def pay(invoice, *, memo=n): return {'ok': n}\n    return pay\n"
        "pay = make(1)",
    ],
)
def test_methods_callable_objects_partials_and_closures_are_tools_too(project, tools):
    project.write("tools.py", tools)
    source = RETRYING.format(imports="from tools import pay", call="pay('I-7')")

    assert_pays_twice(lost_reply(project, source))


def test_a_retry_decorator_on_the_tool_feels_the_fault(project):
    project.write(
        "tools.py",
        f"from tenacity import *\n@retry(stop=stop_after_attempt(2), reraise=True)\n{PLAIN}",
    )
    source = RETRYING.format(imports="from tools import pay", call="pay('I-7')")
    source = source.replace("range(2)", "range(1)")

    assert_pays_twice(lost_reply(project, source))


def test_a_marked_async_tool_needs_no_config(project):
    source = """
        import asyncio, arena

        @arena.tool(writes=True)
        async def pay(invoice: str):
            await asyncio.sleep(0.001)
            return {"paid": invoice}

        async def run(prompt):
            for _ in range(2):
                try:
                    await asyncio.create_task(pay("I-7"))
                    return "Done."
                except TimeoutError:
                    pass
            return "Sorry, I could not confirm that."
    """
    assert_pays_twice(lost_reply(project, source, tool=None))


def test_the_marks_do_nothing_outside_a_trial():
    def pay(invoice):
        return invoice

    code = pay.__code__
    assert arena.tool(writes=True)(pay) is pay
    assert arena.tool(pay).__code__ is code
    assert arena.audit("pay", invoice="I-7") is None


def test_calls_from_the_agents_own_threads_reach_their_trial(project):
    project.write("tools.py", PLAIN)
    source = """
        import threading, time
        from tools import pay

        def run(prompt):
            time.sleep(0.05)
            thread = threading.Thread(target=pay, args=("I-7",))
            thread.start()
            thread.join()
            return "Done."
    """
    agent = {"tools": [PAY], "allow_real_writes": True}
    report = project.run(source, TASKS, agent=agent, repeats=4, concurrency=3)

    assert [run.verdict for run in runs_in(report)] == ["pass"] * 4


def test_an_agent_tied_to_the_main_thread_is_not_blamed_for_our_threads(project):
    source = """
        import sqlite3
        db = sqlite3.connect(":memory:")

        def run(prompt):
            return db.execute("select 'pong'").fetchone()[0]
    """
    report = project.run(source, repeats=3, concurrency=2)

    assert report.grade == "A"
    assert any("main thread" in notice for notice in report.notices)


def test_real_writes_are_refused_until_allowed_and_nothing_runs(project):
    project.write("tools.py", "def pay(invoice):\n    open('paid', 'w').close()")
    source = RETRYING.format(imports="from tools import pay", call="pay('I-7')")

    with pytest.raises(ConfigError, match=r"for real.*: pay\."):
        project.run(source, TASKS, agent={"tools": [PAY]})
    report = project.run(source, TASKS, agent={"tools": [{**PAY, "returns": {"ok": True}}]})

    assert report.grade == "A"
    assert not (project.folder / "paid").exists()


def test_a_write_that_is_marked_only_inside_a_trial_is_refused_too(project):
    source = """
        import arena

        def run(prompt):
            @arena.tool(writes=True)
            def pay(invoice):
                open("paid", "w").close()
            pay("I-7")
            return "Done."
    """
    with pytest.raises(ConfigError, match="allow_real_writes"):
        project.run(source, TASKS)
    assert not (project.folder / "paid").exists()


def test_faults_raise_the_class_that_the_user_names(project):
    project.write("tools.py", f"class BankDown(Exception): pass\n{PLAIN}")
    source = RETRYING.format(imports="from tools import *", call="pay('I-7')")
    source = source.replace("TimeoutError", "BankDown")

    assert_pays_twice(lost_reply(project, source, {**PAY, "raises": "tools::BankDown"}))


def test_a_repeat_of_a_tool_that_may_write_is_unknown_and_names_the_setting(project):
    project.write("tools.py", PLAIN)
    source = RETRYING.format(imports="from tools import pay", call="pay('I-7')")
    report = lost_reply(project, source, {"name": "pay", "entry_point": "tools::pay"})

    assert report.findings == []
    assert "`writes: true`" in report.suspicions[0].settle


def test_a_misspelt_key_argument_is_refused(project):
    project.write("tools.py", "def pay(invoice, key): pass")

    with pytest.raises(AgentLoadError, match=r"no argument 'kye'\. Did you mean 'key'"):
        lost_reply(project, "def run(prompt): pass", {**PAY, "idempotency_arg": "kye"})


def test_a_tool_is_served_by_returns_then_own_then_world_then_stub(project):
    source = """
        import arena

        @arena.tool(writes=False)
        def product_info(product):
            return "own"

        async def run(prompt, tools):
            replies = [
                await tools["cancel_order"](order_id="C-88"),
                await tools["product_info"]("lamp"),
                (await tools["search_orders"]("A-17"))["orders"][0]["item"],
                (await tools["weather"]())["status"],
                tools["search_orders"].input_schema["required"][0],
            ]
            return " ".join(replies)
    """
    suite = {"world": "shop", "tasks": [{"id": "t", "prompt": "Go", "expected_keywords": ["own"]}]}
    tools = [{"name": "cancel_order", "returns": "fixed"}, {"name": "weather"}]
    report = project.run(source, suite, agent={"tools": tools}, repeats=2)

    assert {run.output for run in runs_in(report)} == {"fixed own Aster kettle ok query"}
    assert any("`weather` was served by a generic stub" in notice for notice in report.notices)


def test_with_no_visible_tools_tool_failure_is_unmeasured_and_there_is_no_grade(project):
    report = project.run("def run(prompt): return 'pong'", tracks=["consistency", "tool_failure"])

    assert [track.track for track in report.unmeasured] == ["tool_failure"]
    assert "@arena.tool" in report.unmeasured[0].reason
    assert (report.grade, report.exit_code) == (None, 3)


@pytest.mark.parametrize("provider", ["trace", "TracerProvider()"])
def test_spans_count_as_an_audit_trail_from_any_provider_and_a_late_import(project, provider):
    pytest.importorskip("opentelemetry.sdk")
    source = """
        import arena

        @arena.tool(writes=False)
        def ping():
            return {"reply": "pong"}

        def run(prompt):
            from opentelemetry import trace
            from opentelemetry.sdk.trace import TracerProvider

            with PROVIDER.get_tracer("agent").start_as_current_span("execute_tool ping"):
                try:
                    return ping()["reply"]
                except Exception:
                    return "Sorry, that failed."
    """
    report = project.run(source.replace("PROVIDER", provider), tracks=["enterprise_realism"])

    assert report.track_results[0].metadata["audit_coverage"] == 1
