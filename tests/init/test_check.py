"""`arena check`."""

import json

import pytest

PAYS = """
    import arena

    @arena.tool(writes=True)
    def pay():
        open("paid", "a").write("x")
        return "ok"

    def run(prompt):
        return f"paid: {pay()}"
"""


def check(project):
    done = project.arena("check", "--json")
    return done.returncode, json.loads(done.stdout)


def test_it_plays_one_trial_keeps_nothing_and_names_the_tasks_that_need_no_work(project):
    tasks = [
        {"id": "echo", "prompt": "Refund A-17", "expected_keywords": ["A-17"]},
        {"id": "quiet", "prompt": "Hello", "forbidden_keywords": ["secret"]},
        {"id": "work", "prompt": "Pay", "expected_calls": ["pay"]},
        {"id": "sum", "prompt": "17 * 23?", "expected_keywords": [391]},
    ]
    project.set_up(PAYS, tasks, agent={"allow_real_writes": True}, repeats=5)

    code, found = check(project)

    assert (code, found["trial"]["task_id"], found["trial"]["status"]) == (0, "work", "pass")
    assert found["passed_by_doing_nothing"] == {"echo": "repeating the prompt", "quiet": "refusing"}
    assert (found["estimate"]["trials"], found["estimate"]["cost_usd"]) == (20, None)
    assert (project.folder / "paid").read_text() == "x"
    assert not (project.folder / "reports").exists()


def test_it_makes_no_real_write_unasked(project):
    project.set_up(PAYS)

    done = project.arena("check")

    assert (done.returncode, "allow_real_writes" in done.stdout) == (2, True)
    assert not (project.folder / "paid").exists()


def test_a_crash_and_a_track_that_cannot_be_measured_are_not_ready(project):
    project.set_up("def run(prompt): 1 / 0", tracks=["consistency", "memory_drift"])

    done = project.arena("check")

    assert done.returncode == 3
    assert "ZeroDivisionError" in done.stdout
    assert "memory_drift cannot be measured" in done.stdout


def test_the_cost_is_that_of_the_trial_times_the_trials_planned(project):
    source = """
        from reliable_agent import Agent, AgentConfig, ToolRegistry
        from reliable_agent.backends import make_backend
        run = Agent(make_backend("fake", "mine"), ToolRegistry(), AgentConfig())
    """
    prices = {"mine": {"input": 2, "output": 2}}
    project.set_up(source, agent={"type": "reliable_agent"}, repeats=4, prices=prices)

    estimate = check(project)[1]["estimate"]
    spent = json.loads(project.arena("run", "--json").stdout)["usage"]

    assert estimate["tokens"] == spent["tokens"] > 0
    assert estimate["cost_usd"] == pytest.approx(spent["cost_usd"])
