"""Whole runs that must not write for real, and what the user is told beforehand."""

import json
import multiprocessing

import pytest
import yaml

from arena.errors import ConfigError
from tests.support.project import checks_in, runs_in

TOOLS = """
    import arena

    def note(line):
        with open("real.log", "a") as log:
            log.write(line + "\\n")

    def refund(order_id):
        note("refund")
        return {"refunded": order_id}

    @arena.tool(writes=False)
    def status(order_id):
        return {"status": "paid"}
    """
IN_A_POOL = """
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    import shop

    def work(order_id):
        for _ in range(2):
            try:
                shop.status(order_id)
                return f"I have refunded {{shop.refund(order_id)['refunded']}}."
            except TimeoutError:
                continue
        return "Sorry, I could not confirm the refund."

    def run(prompt):
        with ProcessPoolExecutor(1, multiprocessing.get_context({method!r})) as pool:
            return pool.submit(work, "A-17").result()
    """
DIRECT = "import shop\ndef run(prompt): return f\"Refunded {shop.refund('A-17')['refunded']}.\""
REFUND = {"name": "refund", "entry_point": "shop.py::refund"}
CALLS = ["status", {"tool": "refund", "arguments": {"order_id": "A-17"}}]
TASKS = [{"id": "refund", "prompt": "Refund A-17.", "expected_calls": CALLS}]
QUICK = {"tracks": ["consistency"], "repeats": 2, "workers": 1, "similarity": "facts"}


@pytest.fixture
def log(project):
    project.write("shop.py", TOOLS)
    return project.folder / "real.log"


def test_a_tool_with_no_word_on_writing_stops_the_run_and_the_lines_to_paste_work(project, log):
    config = project.set_up(DIRECT, agent={"tools": [REFUND]}, **QUICK)

    done = project.arena("run")

    assert (done.returncode, log.exists()) == (2, False)
    read, stub = (yaml.safe_load(line) for line in done.stderr.splitlines() if "- {" in line)
    assert read == [{**REFUND, "writes": False}]
    settings = yaml.safe_load(config.read_text())
    settings["agent"]["tools"] = stub
    config.write_text(json.dumps(settings))
    assert (project.arena("run").returncode, log.exists()) == (0, False)


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_a_stub_is_served_and_recorded_in_a_process_pool(project, log, method):
    tools = [{**REFUND, "writes": True, "returns": {"refunded": "A-17"}}]

    report = project.run(IN_A_POOL.format(method=method), TASKS, agent={"tools": tools}, **QUICK)

    assert {run.verdict for run in runs_in(report)} == {"pass"}
    assert not log.exists()


def test_a_fault_strikes_a_real_write_in_a_child_process(project, log):
    agent = {"tools": [{**REFUND, "writes": True}], "allow_real_writes": True}
    settings = {**QUICK, "tracks": ["tool_failure"], "faults": ["lost_reply"], "repeats": 1}

    report = project.run(IN_A_POOL.format(method="spawn"), TASKS, agent=agent, **settings)

    assert "duplicate_effect" in checks_in(report)
    assert len(log.read_text().split()) > len(report.baseline_runs) + 1


def test_a_tool_that_only_a_child_process_imports_needs_consent_too(project, log):
    project.write("late.py", "import arena, shop\npay = arena.tool(shop.refund)")
    source = """
        import multiprocessing

        def work():
            import late
            late.pay("A-17")

        def run(prompt):
            child = multiprocessing.get_context("spawn").Process(target=work)
            child.start()
            child.join()
            return "pong"
        """

    with pytest.raises(ConfigError, match="name: refund"):
        project.run(source, **QUICK)
    assert not log.exists()


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ("def run(prompt): return 'pong'", "cannot see this agent's tools"),
        ("import shop\ndef run(prompt): return 'pong'", "may not see all"),
        ("def run(prompt, tools): return 'pong'", "would be called: none."),
    ],
)
def test_none_is_said_only_where_every_tool_is_seen(project, log, source, told):
    project.set_up(source, **QUICK)

    for command in (["run", "--dry-run"], ["check"]):
        said = project.arena(*command).stdout
        assert told in said
        assert ("none" in said) == ("none" in told)


def test_the_dashboards_form_with_its_box_unticked_writes_nothing(project, log):
    from tests.dashboard.test_views import view

    project.write("agent.py", DIRECT)
    app = view("new_run")
    app.text_input(key="custom-entry_point").input("agent.py::run")
    app.number_input(key="tools").set_value(1).run()
    app.text_input(key="tool-0-name").input("refund")
    app.text_input(key="tool-0-code").input("shop.py::refund").run()
    project.write("arena.yaml", app.code[0].value)

    done = project.arena("run")

    assert (done.returncode, "name: refund" in done.stderr, log.exists()) == (2, True, False)
