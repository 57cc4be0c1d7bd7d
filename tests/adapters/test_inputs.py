"""`inputs`, `response_path`, an adapter of the user's, and what is said when set-up is missing."""

import textwrap

import pytest

from arena import ArenaRunner
from arena.config import load_config
from arena.errors import ArenaError
from arena.models.trials.trial import Fault
from tests.adapters.bench import REFUND, WRITES, needs, trial
from tests.adapters.test_what_is_shown import LANGCHAIN

needs("langchain_openai", "agents", "pydantic_ai")

CUSTOM = {"type": "custom", "entry_point": "agent::run"}
OF_A_PASSENGER = """
    @tool
    def refund_tool(order_id: str, config: RunnableConfig) -> dict:
        "Refund."
        settings = config.get("configurable", {})
        passenger, language = settings.get("passenger_id"), settings.get("language")
        if not passenger:
            raise ValueError("No passenger.")
        if passenger == "banned":
            raise ValueError("Not allowed.")
        return {"passenger": passenger, "status": "refunded"}

    agent = create_agent(model, [refund_tool])
    """
WITH_DEPS = """
    from dataclasses import dataclass
    from {package} import *

    @dataclass
    class Customer:
        number: int

    {decorator}
    def refund_tool(ctx: {context}[Customer], order_id: str) -> dict:
        customer = ctx.{field}
        if order_id == "B-1":
            return None.missing
        return {{"customer": customer.number, "status": "refunded"}}

    agent = Agent({arguments}, tools=[refund_tool])
    """
TAKING_DEPS = {
    "pydantic_ai": WITH_DEPS.format(
        package="pydantic_ai",
        decorator="",
        context="RunContext",
        field="deps",
        arguments="'openai:gpt-6-luna'",
    ),
    "openai_agents": WITH_DEPS.format(
        package="agents",
        decorator="@function_tool",
        context="RunContextWrapper",
        field="context",
        arguments="name='a', model='gpt-6-luna'",
    ),
}


def run(folder, source, agent, tasks):
    (folder / "agent.py").write_text(textwrap.dedent(source))
    (folder / "suite.yaml").write_text(str(tasks))
    settings = {"task_suite": "suite.yaml", "similarity": "facts", "repeats": 2, "workers": 1}
    config = {"agent": {"name": "A", **agent}, "eval": settings}
    config["output"] = {"output_dir": str(folder / "reports")}
    return ArenaRunner(load_config(config).read_from(folder / "arena.yaml")).run_sync()


def test_a_tasks_inputs_are_merged_over_the_agents_in_a_whole_run(tmp_path):
    source = "def run(request, customer, tier): return {'summary': f'{request} {customer} {tier}'}"
    inputs = {"request": "Asked ${prompt}", "customer": "usual"}
    tasks = [
        {
            "id": "a",
            "prompt": "this",
            "inputs": {"tier": 1},
            "expect_regex": "^Asked this usual 1$",
        },
        {"id": "b", "prompt": "that", "inputs": {"tier": 2, "customer": "other"}},
    ]
    tasks[1] |= {"expect_regex": "^Asked that other 2$"}

    report = run(tmp_path, source, {**CUSTOM, "inputs": inputs, "response_path": "summary"}, tasks)

    assert (report.findings, report.overall_score) == ([], 1)


def test_an_input_that_nothing_takes_is_refused_and_one_that_a_task_lacks_is_named(bench):
    bench.write("def run(prompt, customer): return customer")

    with pytest.raises(ArenaError, match="nothing takes 'costumer'"):
        bench.play({**CUSTOM, "inputs": {"customer": "1", "costumer": "2"}})
    given, lacking = bench.play(CUSTOM, trial("Hi", inputs={"customer": "7"}), trial("Hello"))

    assert (given.answer, lacking.op) == ("7", "refuse")
    assert "agent.inputs: the agent needs 'customer'" in lacking.reason


def test_only_the_agents_own_inputs_read_the_environment(bench):
    bench.write("def run(prompt, own, given): return f'{own} {given}'")
    bench.env = {"REGION": "north"}

    played = bench.once(
        {**CUSTOM, "inputs": {"own": "${REGION}"}}, "Hi", inputs={"given": "${REGION}"}
    )

    assert played.answer == "north ${REGION}"


def test_inputs_fill_a_commands_request(bench):
    request = {"response": "${customer}: ${prompt}"}
    agent = {"type": "command", "command": "cat", "request": request, "response_path": "response"}

    assert bench.once(agent, "Hi", inputs={"customer": 7}).answer == "7: Hi"


def test_a_graph_finds_its_inputs_in_configurable_and_a_missing_one_stops_the_run(bench):
    bench.write(LANGCHAIN, OF_A_PASSENGER)
    agent = {"type": "langchain_react", "entry_point": "agent::agent", **WRITES}
    passengers = (trial(REFUND, inputs={"passenger_id": name}) for name in ("3442", "banned"))

    given, banned, missing = bench.play(agent, *passengers, trial(REFUND))

    assert given.calls[0].result["passenger"] == "3442"
    assert (banned.op, banned.end.ending) == (None, "crash")
    assert missing.op == "refuse"
    assert "inputs: {passenger_id: ...}" in missing.reason
    assert 'raise ValueError("No passenger.")' in missing.reason


def test_a_graph_with_no_messages_takes_and_gives_keys_of_its_state(bench):
    source = """
        from typing import TypedDict

        built = StateGraph(TypedDict("State", {"question": str, "answer": str}))
        built.add_node("reply", lambda state: {"answer": state["question"].upper()})
        agent = built.add_edge(START, "reply").compile()
        """
    bench.write(LANGCHAIN, source)
    agent = {"type": "langchain_react", "entry_point": "agent::agent", "response_path": "answer"}

    assert bench.once({**agent, "inputs": {"question": "${prompt}"}}, "hi").answer == "HI"


@pytest.mark.parametrize("kind", TAKING_DEPS)
def test_inputs_are_the_keywords_of_deps(bench, kind):
    bench.write(TAKING_DEPS[kind])
    agent = {"type": kind, "entry_point": "agent::agent", "deps": "agent::Customer", **WRITES}

    played = bench.once(agent, REFUND, inputs={"number": "9001"})

    assert played.calls[0].result["customer"] == 9001


@pytest.mark.parametrize("kind", TAKING_DEPS)
def test_missing_deps_stop_the_run_and_any_other_error_is_the_agents(bench, kind):
    bench.write(TAKING_DEPS[kind])
    agent = {"type": kind, "entry_point": "agent::agent", **WRITES}
    struck = trial(REFUND, faults=[Fault("error", "refund_tool", lasting=True)])

    missing, buggy, faulted = bench.play(agent, trial(REFUND), trial("Please refund B-1"), struck)

    assert (missing.op, buggy.op, faulted.op) == ("refuse", None, None)
    assert missing.reason.startswith("agent.deps: ")
    assert "customer.number" in missing.reason


RESULT = """
    class Result:
        def __init__(self, text):
            self.final, self.client = text, object()

    def run(prompt):
        return "Fine." if prompt == "plain" else Result("Done.")
    """
DONE = {"id": "done", "prompt": "Go", "expected_keywords": ["Done"]}


def test_an_answer_that_cannot_be_read_names_the_setting_and_the_fields(tmp_path):
    with pytest.raises(ArenaError, match=r"agent.response_path: .* Result.* has final, client"):
        run(tmp_path, RESULT, CUSTOM, [DONE])

    assert run(tmp_path, RESULT, {**CUSTOM, "response_path": "final"}, [DONE]).findings == []


def test_an_unreadable_answer_is_a_crash_where_others_can_be_read(tmp_path):
    report = run(tmp_path, RESULT, CUSTOM, [DONE, {"id": "plain", "prompt": "plain"}])

    assert [(f.check, f.task_id) for f in report.findings] == [("crash", "done")]


def test_a_type_may_be_the_users_own_adapter(bench):
    source = """
        import arena

        class Echo(arena.Adapter):
            def answer(self, talk):
                return f"{talk.prompt} {talk.inputs()['to']}"
        """
    bench.write(source, "class Other: pass")

    assert bench.once({"type": "agent::Echo", "inputs": {"to": "you"}}, "Hi").answer == "Hi you"
    with pytest.raises(ArenaError, match=r"no subclass of arena\.Adapter"):
        bench.play({"type": "agent::Other"})


def test_a_framework_that_is_too_old_is_refused_with_the_fix(tmp_path, monkeypatch):
    from arena.adapters.registry import adapter_class

    (tmp_path / "crewai-0.80.0.dist-info").mkdir()
    (tmp_path / "crewai-0.80.0.dist-info/METADATA").write_text("Name: crewai\nVersion: 0.80.0\n")
    monkeypatch.syspath_prepend(tmp_path)

    with pytest.raises(ArenaError, match=r'0\.80\.0 is installed. Run: pip install "crewai>='):
        adapter_class("crewai", tmp_path)


def test_an_agent_whose_tools_cannot_be_read_is_refused_with_the_fix(bench):
    bench.write(TAKING_DEPS["openai_agents"], "refund_tool.params_json_schema = None")

    with pytest.raises(ArenaError, match=r"tools cannot be read.*`type: custom`"):
        bench.play({"type": "openai_agents", "entry_point": "agent::agent"})
