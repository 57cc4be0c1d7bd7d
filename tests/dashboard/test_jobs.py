"""Runs in the background, as real processes."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from arena.dashboard.jobs import Jobs
from arena.store.store import Store
from tests.dashboard.agents import HELD
from tests.support.browser import until


@pytest.fixture
def jobs(project):
    yield Jobs(Path("store"))
    project.write("go", "")


def over(jobs, job_id):
    until(lambda: jobs.get(job_id).state != "running")
    return jobs.get(job_id)


def test_a_killed_run_is_seen_to_be_lost_and_resumes_where_it_was(project, jobs):
    text = project.set_up(HELD, runs_per_track=6, concurrency=1).read_text()
    job_id = jobs.start("Agent", text, project.folder)
    until(lambda: jobs.get(job_id).done == 3)
    process = psutil.Process(jobs.get(job_id).pid)
    workers = process.children(recursive=True)
    process.kill()
    lost = over(jobs, job_id)
    until(lambda: not any(w.is_running() and w.status() != "zombie" for w in workers))

    project.write("go", "")
    jobs.resume(lost)
    jobs.resume(lost)  # A double click starts no second process.
    done = over(jobs, job_id)

    assert (lost.state, done.state, done.error) == ("lost", "ended", None)
    assert (done.run_id, done.scores) == (lost.run_id, {"consistency": 1.0})
    assert (project.folder / "calls").read_text() == "x" * 6
    with Store("store") as store:
        assert [(run.id, run.grade) for run in store.runs()] == [(done.run_id, "A")]
    assert not (project.folder / "reports").exists()


def test_an_agent_that_cannot_load_gives_the_command_lines_message_and_no_key_is_written(
    project, jobs
):
    key = "sk-ant-api03-" + "a1B2c3D4" * 6
    config = project.set_up("def walk(prompt): ...", agent={"system_prompt": f"Use {key}"})

    job = over(jobs, jobs.start("Agent", config.read_text(), project.folder))

    assert f"Error: {job.error}\n" == project.arena("run").stderr
    assert job.run_id is None
    files = [path for path in jobs.store.rglob("*") if path.is_file()]
    assert files and not any(key.encode() in path.read_bytes() for path in files)


def test_a_stored_config_is_not_run_with_marks_in_place_of_its_secrets(project, jobs):
    program = [sys.executable, "-c", "print('pong')"]
    agent = {"type": "command", "entry_point": None, "command": program, "env": {"DB": "hunter2"}}
    text = project.set_up(agent=agent, runs_per_track=2).read_text()
    first = over(jobs, jobs.start("Agent", text, project.folder))

    restarted = first.model_copy(update={"id": "forgotten"})
    again = over(jobs, jobs.start_again(restarted))

    assert (first.error, again.run_id) == (None, None) and "lacks the secrets" in again.error


def test_a_damaged_job_file_or_a_path_is_no_job(project, jobs):
    project.write("store/.jobs/abcd.json", "{")
    project.write("outside.json", '{"id": "x", "agent": "A", "pid": 1, "born": 0}')

    assert (jobs.all(), jobs.get("../../outside")) == ([], None)


def test_a_module_in_the_users_folder_does_not_stand_in_for_pythons_own(project, jobs):
    text = project.set_up("def run(prompt): return 'pong'", runs_per_track=2).read_text()
    for name in ("secrets.py", "email.py"):
        project.write(name, "KEY = 1")

    job = over(jobs, jobs.start("Agent", text, project.folder))

    assert (job.error, job.scores) == (None, {"consistency": 1.0})


def test_a_process_that_dies_as_it_starts_leaves_its_last_words(project, jobs, monkeypatch):
    project.write("broken/psutil.py", "raise ImportError('built for another Python')")
    monkeypatch.setenv("PYTHONPATH", str(project.folder / "broken"))

    job_id = jobs.start("Agent", "", project.folder)

    assert "built for another Python" in until(lambda: jobs.get(job_id).error)


def test_two_tabs_at_once_start_one_run(project, jobs):
    text = project.set_up(HELD, runs_per_track=6, concurrency=1).read_text()

    with ThreadPoolExecutor(4) as tabs:
        [job_id] = set(tabs.map(lambda _: jobs.start("Agent", text, project.folder), range(4)))

    project.write("go", "")
    assert over(jobs, job_id).error is None and len(jobs.all()) == 1


def test_a_rate_limit_is_told_while_the_run_waits(project, jobs):
    source = """
        from pathlib import Path
        import httpx, openai

        def run(prompt):
            if Path("go").exists():
                return "pong"
            reply = httpx.Response(429, request=httpx.Request("POST", "http://127.0.0.1/v1"))
            raise openai.RateLimitError("Slow down", response=reply, body=None)
    """
    job_id = jobs.start("Agent", project.set_up(source, repeats=2).read_text(), project.folder)

    assert "rate limit" in until(lambda: jobs.get(job_id).delays)[0]
    assert jobs.get(job_id).done == 0
    project.write("go", "")
    assert over(jobs, job_id).done == 2
