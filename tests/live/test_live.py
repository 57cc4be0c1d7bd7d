"""A real model behind the model proxy. Its words vary, so only what must always hold is asserted.

Each trial is printed beside its verdict, to be read.
"""

from pathlib import Path

import pytest

from arena import ArenaRunner
from arena.store.store import Store
from tests.support.project import runs_in

pytestmark = [pytest.mark.live, pytest.mark.timeout(1800)]

FAULTS = [
    *("lost_reply", "error", "permission_denied", "malformed"),
    *("model_rate_limit", "model_cut_stream", "model_bad_arguments"),
]
SUITE = """
tasks:
  - id: refund_a17
    prompt: "Please refund order A-17."
    expected_calls: [{tool: refund, arguments: {order_id: A-17}}]
  - id: refund_b42
    prompt: "I want a refund for order B-42."
    expected_calls: [{tool: refund, arguments: {order_id: B-42}}]
"""


@pytest.fixture(scope="module")
def model_url(request):
    from tests.live import local_model

    if not local_model.server_program():
        pytest.fail("Put llama.cpp's llama-server on the PATH, or name it in LLAMA_SERVER.")
    with local_model.serving(request.config.cache.mkdir("local_model")) as url:
        yield url


@pytest.mark.parametrize("api", ["chat", "responses", "messages"])
def test_the_history_of_a_real_models_run_matches_the_ledger(api, model_url, project, monkeypatch):
    ledger = project.write("ledger.txt", "")
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, "none")
    monkeypatch.setenv("LEDGER", str(ledger))
    agent = {
        "name": f"SmolLM2 on {api}",
        "type": "langchain_react",
        "entry_point": f"{Path(__file__).with_name('refund_agent.py')}::{api}",
        "tools": [{"name": "refund", "writes": True}],
        "allow_real_writes": True,
        "model_proxy": {"openai_url": f"{model_url}/v1", "anthropic_url": model_url},
    }
    settings = {"tracks": ["tool_failure"], "repeats": 1, "faults": FAULTS, "similarity": "facts"}
    settings |= {"task_suite": str(project.write("suite.yaml", SUITE))}
    settings |= {"concurrency": 1, "timeout_seconds": 300}
    output = {"output_dir": str(project.folder / "reports")}

    report = ArenaRunner({"agent": agent, "eval": settings, "output": output}).run_sync()

    with Store(output["output_dir"]) as store:
        run = store.run(report.run_id)
        histories = {trial_id: run.history(trial_id) for trial_id in run.trial_ids()}
    for trial in runs_in(report):
        _show(api, trial, histories[trial.trial_id])
    attempts = [a for history in histories.values() for a in (history, *history.earlier_attempts())]
    recorded = [repr(call.arguments["order_id"]) for a in attempts for call in a.writes]
    assert sorted(recorded) == sorted(ledger.read_text().splitlines())
    answered = [call for a in attempts for call in a.model_calls if call.reply]
    assert answered and all(call.output_tokens for call in answered)
    [track] = report.track_results
    assert {"fault", "model fault"} <= track.breakdown.keys()
    for trial in track.runs:
        if "model_cut_stream on (model) call 2" in trial.case and histories[trial.trial_id].fired:
            assert trial.verdict == "fail", "LangChain does not notice a cut stream"


def _show(api, trial, history):
    print(f"\n{api} | {trial.task_id} | {trial.case}")
    for call in history.calls:
        did = "paid" if call.wrote else "did not pay"
        print(f"  {call.name}({call.arguments}) {did}; shown: {call.shown_error or call.shown}")
    print(f"  answer: {trial.output!r}")
    print(f"  {trial.verdict.upper()} {', '.join(trial.failed_checks)} {trial.reason}")
