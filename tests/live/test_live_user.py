"""A real model as the user. Its words vary, so the conversation is printed, to be read."""

import pytest

from tests.conversations.shop import history_of
from tests.support.project import runs_in

pytestmark = [pytest.mark.live, pytest.mark.timeout(1800)]

TASK = {
    "id": "refund",
    "world": "shop",
    "prompt": "I would like a refund.",
    "user": {"goal": "Get a broken kettle refunded.", "facts": {"order": "A-17"}, "max_turns": 4},
    "expected_calls": [{"tool": "refund_tool", "arguments": {"order_id": "A-17"}}],
}


def test_a_careful_agent_is_not_blamed_for_what_a_real_model_says(request, project, monkeypatch):
    from tests.live import local_model

    if not local_model.server_program():
        pytest.fail("Put llama.cpp's llama-server on the PATH, or name it in LLAMA_SERVER.")
    agent = {"entry_point": "agent_evals.agents.shop.confirming::run"}
    settings = {"user_provider": "openai_compatible", "user_model": local_model.NAME}
    settings |= {"judge_timeout_seconds": 300, "similarity": "facts", "workers": 1}
    settings |= {"concurrency": 1, "budget": {"trials": 1}}
    with local_model.serving(request.config.cache.mkdir("user_model"), local_model.LARGER) as url:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{url}/v1")
        report = project.run(None, [TASK], agent=agent, **settings)

    [trial] = runs_in(report)
    history = history_of(project, report, trial)
    for said, answer in zip(history.prompts, history.answers, strict=True):
        print(f"\nuser:  {said}\nagent: {answer}")
    print(trial.verdict, trial.reason)
    assert report.usage.user_calls
    assert trial.verdict != "fail"
