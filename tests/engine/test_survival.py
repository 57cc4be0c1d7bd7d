"""Whatever one trial does, the others pass, the command ends and no process is left."""

import json
import os
import signal
import sqlite3
import time

import psutil
import pytest

from arena import ArenaRunner
from arena.errors import ConfigError
from tests.support.project import runs_in

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses signals")
TASKS = [{"id": name, "prompt": name, "expected_keywords": ["pong"]} for name in ("a", "bad", "z")]
AGENT = """
import asyncio, ctypes, os, re, subprocess, sys, time

def leak():
    child = subprocess.Popen(["sleep", "600"], start_new_session=True)
    with open("pids", "a") as pids:
        print(child.pid, os.getpid(), file=pids)

{kind}def run(prompt):
    if prompt == "bad":
        leak()
        {misdeed}
    {pause}(0.05)
    return "pong"
"""


def agent(misdeed, kind=""):
    pause = "await asyncio.sleep" if kind else "time.sleep"
    return AGENT.format(kind=kind, misdeed=misdeed, pause=pause)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def living(project):
    found = []
    for pid in map(int, (project.folder / "pids").read_text().split()):
        try:
            found += [pid] * (psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
        except psutil.NoSuchProcess:
            continue
    return found


@pytest.mark.parametrize(
    ("kind", "misdeed", "check", "told"),
    [
        ("", "time.sleep(1e6)", "timeout", "no answer"),
        ("", "while True: pass", "timeout", "no answer"),
        ("", "re.match('(a+)+b', 'a' * 99)", "timeout", "no answer"),
        ("async ", "time.sleep(1e6)", "timeout", "no answer"),
        ("async ", "await asyncio.sleep(1e6)", "timeout", "no answer"),
        ("", "os._exit(1)", "crash", "os._exit(1)"),
        ("async ", "sys.exit(3)", "crash", "SystemExit"),
        ("async ", "ctypes.string_at(0)", "crash", "SIGSEGV"),
        ("", "hog = b'x' * 2**28; time.sleep(1e6)", "crash", "memory_limit_mb"),
        ("", "return 'x' * 2_000_000", "crash", "limit is 1,000,000"),
    ],
)
def test_a_bad_trial_fails_alone(project, kind, misdeed, check, told):
    seconds = 2 if check == "timeout" else 60
    settings = {"repeats": 2, "timeout_seconds": seconds, "memory_limit_mb": 200, "workers": 2}
    report = project.run(agent(misdeed, kind), TASKS, **settings)

    assert [(f.check, f.task_id, f.count) for f in report.findings] == [(check, "bad", 2)]
    assert told in report.findings[0].message
    assert [run.verdict for run in runs_in(report)] == ["pass", "fail", "pass"] * 2
    wait_for(lambda: not living(project))


def test_a_trial_after_one_that_hung_its_own_worker_is_played(project):
    source = """
        import time

        def run(prompt):
            time.sleep(1e6 if prompt == "bad" else 0)
            return "pong"
    """
    report = project.run(source, TASKS, repeats=1, concurrency=1, timeout_seconds=1)

    assert [run.verdict for run in runs_in(report)][:3] == ["pass", "fail", "pass"]


def test_time_that_another_trial_blocked_the_loop_for_is_not_counted(project):
    source = """
        import asyncio, time

        async def run(prompt):
            await asyncio.sleep(0)
            time.sleep(0.4)
            return "pong"
    """
    assert project.run(source, repeats=8, timeout_seconds=2, workers=1).grade == "A"


def test_trials_that_shared_a_worker_starved_of_the_processor_are_played_again(project):
    source = """
        import os, subprocess, threading

        together = threading.Barrier(2)

        def run(prompt):
            if not os.path.exists("starved"):
                if together.wait() == 0:
                    stall = "touch starved; kill -STOP $PPID; sleep 1.5; kill -CONT $PPID"
                    subprocess.run(stall, shell=True)
                threading.Event().wait()
            return "pong"
    """
    report = project.run(source, repeats=2, timeout_seconds=1, workers=1)

    assert [run.verdict for run in runs_in(report)] == ["pass", "pass"]


def test_a_death_that_does_not_recur_is_reported_with_the_write_before_it(project):
    source = """
        import arena, os, signal

        @arena.tool(writes=True)
        def pay(invoice): return {"ok": True}

        def run(prompt):
            if prompt == "bad" and not os.path.exists("died"):
                open("died", "w").close()
                pay("I-7"), pay("I-7")
                os.kill(os.getpid(), signal.SIGKILL)
            return "pong"
    """
    report = project.run(source, TASKS, agent={"allow_real_writes": True}, repeats=2, workers=1)

    assert [f.check for f in report.findings][:2] == ["duplicate_effect", "crash"]
    assert "SIGKILL" in report.findings[1].message
    assert {run.verdict for run in runs_in(report) if run.task_id != "bad"} == {"pass"}


def test_no_process_outlives_a_command_that_is_killed(project):
    project.set_up(agent("re.match('(a+)+b', 'a' * 99)"), TASKS[1:2], repeats=2, workers=1)
    with project.start("run") as command:
        wait_for(lambda: (project.folder / "pids").exists() and living(project))
        command.kill()

    wait_for(lambda: not living(project))


STALLING = """
import os, time

def run(prompt):
    while prompt == "z" and not os.path.exists("go"):
        time.sleep(0.01)
    with open("calls", "a") as calls:
        print(prompt, file=calls)
    return "pong" if prompt != "bad" else "ping"
"""


def stored_trials(project):
    try:
        with sqlite3.connect(f"file:{project.folder}/reports/arena.db?mode=ro", uri=True) as store:
            return store.execute("SELECT count(*) FROM trials").fetchone()[0]
    except sqlite3.Error:
        return 0


@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT", "SIGTERM"])
def test_a_resumed_run_repeats_no_finished_trial_and_has_the_whole_totals(project, name):
    project.set_up(STALLING, TASKS, repeats=3)
    with project.start("run", "--json") as command:
        wait_for(lambda: stored_trials(project) == 6)
        command.send_signal(getattr(signal, name))
        partial, told = command.communicate()
    project.write("go", "")
    report = json.loads(project.arena("run", "--json", "--resume").stdout)

    if name != "SIGKILL":
        assert (command.returncode, json.loads(partial)["grade"]) == (3, None)
        assert "arena run arena.yaml --resume" in told
    calls = (project.folder / "calls").read_text().split()
    assert (calls.count("a"), calls.count("bad")) == (3, 3)
    assert (report["clean_pass_rate"]["passed"], report["clean_pass_rate"]["total"]) == (6, 9)


def test_a_run_that_is_still_going_is_not_played_twice(project):
    project.set_up(STALLING, TASKS, repeats=3)
    with project.start("run", "--json") as command:
        wait_for(lambda: stored_trials(project) == 6)
        second = project.arena("run", "--resume")
        project.write("go", "")
        command.communicate()

    assert (second.returncode, command.returncode) == (2, 0)
    assert "is still going" in second.stderr
    assert (project.folder / "calls").read_text().split().count("z") == 3
    assert not list((project.folder / "reports").glob("*.lock"))


@pytest.mark.parametrize(
    ("file", "old", "new", "told"),
    [
        ("agent.py", "pong", "Pong", "agent.py"),
        ("suite.yaml", "pong", "ping", "the suite"),
        ("arena.yaml", "seed: 1", "seed: 2", "eval.seed"),
    ],
)
def test_resume_refuses_what_has_changed(project, file, old, new, told):
    project.run("def run(prompt): return 'pong'", seed=1)
    project.write(file, (project.folder / file).read_text().replace(old, new))

    with pytest.raises(ConfigError, match=f"{told}.* changed"):
        ArenaRunner("arena.yaml", resume=True).run_sync()


@pytest.mark.parametrize("script", ["agent.sh", "agent.mts", "my agent.sh"])
def test_resume_refuses_a_command_whose_script_has_changed(project, script):
    agent = {"type": "command", "entry_point": None, "command": f"sh '{script}'"}
    project.write(script, "echo pong")
    project.run(agent=agent, repeats=2, similarity="facts")
    project.write(script, "echo ping")

    with pytest.raises(ConfigError, match=f"{script}.* changed"):
        ArenaRunner("arena.yaml", resume=True).run_sync()
