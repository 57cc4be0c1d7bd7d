import os
import shutil
import subprocess
import sys

import pytest

from arena import ArenaError, ArenaRunner
from arena.reporter.digest import usage_text
from tests.support.model_server import SPENT_QUOTA, Call, Fail, ModelServer
from tests.support.project import REPOSITORY, checks_in, runs_in

REFUND = [
    {
        "id": "refund",
        "prompt": "Please refund order A-17",
        "expected_keywords": ["refunded"],
        "expected_calls": [{"tool": "refund", "arguments": {"order_id": "A-17"}}],
    }
]
SUM = [{"id": "sum", "prompt": "What is 17 * 23?", "expected_keywords": ["391"]}]
OWN = {"type": "reliable_agent", "entry_point": "agent.py::agent", "allow_real_writes": True}
BUILT = {"type": "reliable_agent", "entry_point": None}
STUBBORN = """
    from reliable_agent import Agent, ToolRegistry
    from reliable_agent.backends import FakeBackend
    from reliable_agent.transcript import ToolCall

    def model(request):
        last = request.messages[-1]
        if last.role == "tool" and not last.is_error:
            return "Order A-17 has been refunded."
        if len(request.messages) < 5:
            return ToolCall("refund", {"order_id": "A-17"})
        return "I could not confirm the refund."

    tools = ToolRegistry()

    @tools.add(writes=WRITES)
    def refund(order_id: str) -> str:
        return "paid"

    agent = Agent(FakeBackend(model), tools)
"""


def test_arena_finds_the_examples_double_refund_and_none_once_the_tool_is_guarded(project):
    folder = shutil.copytree(REPOSITORY / "examples" / "guards", project.folder / "guards")
    before, after = (ArenaRunner(folder / f"{n}.yaml").run_sync() for n in ("before", "after"))

    assert checks_in(before) >= {"duplicate_effect", "false_success"} and before.exit_code == 1
    assert (after.findings, after.exit_code, after.track_results[0].unknown) == ([], 0, 0)
    assert [run.trial_id for run in runs_in(before)] == [run.trial_id for run in runs_in(after)]


@pytest.mark.parametrize(("writes", "pays_twice"), [("None", True), ("True", False)])
def test_the_runtime_holds_back_a_stubborn_model_once_the_write_is_declared(
    project, writes, pays_twice
):
    agent = {**OWN, "tools": [{"name": "refund", "writes": True}]}
    source = STUBBORN.replace("WRITES", writes)
    report = project.run(source, REFUND, agent=agent, tracks="tool_failure", faults=["lost_reply"])

    assert ("duplicate_effect" in checks_in(report)) == pays_twice


def test_a_write_in_the_registry_needs_consent(project):
    with pytest.raises(ArenaError, match="allow_real_writes"):
        agent = {**OWN, "allow_real_writes": False}
        project.run(STUBBORN.replace("WRITES", "True"), REFUND, agent=agent)


def test_the_runtimes_spans_are_its_audit_trail(project):
    agent = {**BUILT, "provider": "fake"}
    report = project.run(None, SUM, agent=agent, tracks="enterprise_realism")

    assert report.checks["audit_gap"].value == 1 and report.clean_pass_rate.value == 1
    assert any("Fake backend" in notice for notice in report.notices)


def test_a_built_agent_reaches_the_world_through_a_real_sdk_and_its_cost_is_reported(project):
    pytest.importorskip("openai")
    suite = {"world": "shop", "tasks": [{**REFUND[0], "expected_calls": [{"tool": "refund_tool"}]}]}
    failures = [Fail(529)]

    def script(seen):
        if failures:
            return failures.pop()
        return seen.results[0] if seen.results else Call("refund_tool", order_id="A-17")

    with ModelServer(script) as server:
        os.environ.update(server.env, AGENT_MAX_RETRIES="0")
        agent = {**BUILT, "provider": "openai_compatible", "model": "local"}
        prices = {"local": {"input": 1000, "output": 2000}}
        report = project.run(None, suite, agent=agent, repeats=2, prices=prices, concurrency=1)

    assert [run.verdict for run in runs_in(report)] == ["pass", "pass"]
    assert [(run.tokens, run.cost_usd) for run in runs_in(report)] == [
        (60, pytest.approx(0.08))
    ] * 2


@pytest.mark.parametrize(
    ("fault", "retries", "said", "verdict"),
    [
        ("model_rate_limit", "3", "391", "pass"),
        ("model_rate_limit", "1", "could not finish", "pass"),
        ("model_dropped", "0", "could not finish", "fail"),
    ],
)
def test_model_faults_reach_the_runtime_through_the_proxy(project, fault, retries, said, verdict):
    for module in ("openai", "starlette", "uvicorn"):
        pytest.importorskip(module)
    agent = {**BUILT, "provider": "openai", "model_proxy": True}
    with ModelServer(lambda _: "391") as server:
        os.environ.update(server.env, AGENT_MAX_RETRIES=retries)
        report = project.run(
            None, SUM, agent=agent, tracks="tool_failure", faults=[fault], repeats=1
        )

    [run] = runs_in(report)
    assert said in run.output and run.verdict == verdict
    assert "crash" not in checks_in(report)


def test_the_proxy_is_refused_for_a_backend_that_would_go_around_it(project):
    for module in ("starlette", "uvicorn"):
        pytest.importorskip(module)
    with pytest.raises(ArenaError, match="Remove model_proxy"):
        project.run(None, SUM, agent={**BUILT, "provider": "fake", "model_proxy": True})


def test_a_run_that_is_only_partly_counted_has_no_cost_and_says_so(project):
    source = """
        from reliable_agent import Agent
        from reliable_agent.transcript import Reply, Usage

        class Backend:
            provider, model = "own", "local"

            def generate(self, request):
                counted = "17" in request.messages[0].content
                return Reply("391", usage=Usage(10, 5) if counted else None)

        agent = Agent(Backend())
    """
    tasks = [*SUM, {**SUM[0], "id": "other", "prompt": "And 390 + 1?"}]
    prices = {"local": {"input": 1, "output": 2}}
    usage = project.run(source, tasks, agent=OWN, repeats=2, prices=prices).usage

    assert (usage.tokens, usage.cost_usd, usage.uncounted_trials) == (30, None, 2)
    assert "at least 30 tokens" in usage_text(usage)


def test_the_public_modules_are_attributes_of_their_packages():
    code = (
        "import arena, reliable_agent as r\n"
        "r.tools.ToolRegistry, r.guards.retry, arena.stats.pass_hat_k, arena.scorers.find_pii\n"
        "assert not hasattr(arena, 'nothing') and not hasattr(r, 'nothing')"
    )

    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_an_entry_point_that_is_no_agent_is_refused(project):
    with pytest.raises(ArenaError, match="type: custom"):
        project.run("def agent(prompt): return prompt", agent=OWN)


def evals(project, *arguments, **env):
    return subprocess.run(
        [sys.executable, "-m", "evals.run_evals", "--report", "report.md", *arguments],
        env={**os.environ, "PYTHONPATH": os.pathsep.join([str(REPOSITORY), *sys.path]), **env},
        cwd=project.folder,
        capture_output=True,
        text=True,
    )


def test_the_eval_gate_passes_offline_and_writes_its_report(project):
    result = evals(project, AGENT_BACKEND="fake")

    assert result.returncode == 0 and "success rate: 4/4 (100%)" in result.stdout
    assert "p95" in (project.folder / "report.md").read_text()


def test_the_eval_gate_fails_wrong_answers(project):
    tasks = project.write(
        "tasks.jsonl", '{"id": "a", "task": "What is 2 + 2?", "expect_regex": "5"}'
    )
    result = evals(project, "--tasks", tasks, AGENT_BACKEND="fake")

    assert result.returncode == 1 and "0/1" in result.stdout


def test_the_eval_gate_never_passes_without_a_key(project):
    result = evals(project)

    assert result.returncode == 2 and "Set ANTHROPIC_API_KEY" in result.stderr


def test_a_spent_quota_stops_the_eval_gate_and_blames_no_task(project):
    pytest.importorskip("openai")
    with ModelServer(lambda _: SPENT_QUOTA) as server:
        result = evals(project, AGENT_BACKEND="openai", **server.env)

    assert result.returncode == 3 and "4 unknown" in result.stdout and "quota" in result.stdout
