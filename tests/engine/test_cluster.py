"""A real scheduler and two worker processes, on loopback."""

import subprocess
import sys
import threading

import pytest

from arena import ArenaRunner
from arena.errors import ConfigError
from tests.engine.test_survival import TASKS, wait_for
from tests.support.project import REPOSITORY, runs_in

distributed = pytest.importorskip("distributed")

WORKER = """
import asyncio, sys, distributed

async def main():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "dashboard": False}
    async with distributed.Worker(sys.argv[1], nthreads=1, **options) as worker:
        await worker.finished()

asyncio.run(main())
"""


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(
        n_workers=0,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as local:
        command = [sys.executable, "-c", WORKER, local.scheduler_address]
        workers = {
            p.pid: p for p in (subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in "ab")
        }
        try:
            wait_for(lambda: len(local.scheduler.workers) == 2)
            yield local.scheduler_address, workers
        finally:
            for worker in workers.values():
                worker.kill()
                worker.wait()


def outline(report):
    runs = [(run.trial_id, run.output, run.verdict, run.reason) for run in runs_in(report)]
    return report.grade, report.overall_score, report.findings, runs


def test_the_same_seed_gives_the_same_report_as_a_local_run(project, cluster):
    def run(address):
        runner = ArenaRunner(REPOSITORY / "configs" / "example_agent.yaml")
        runner.config.eval.cluster = address
        return outline(runner.run_sync())

    assert run(cluster[0]) == run(None)


def test_killing_a_worker_midway_loses_and_doubles_nothing(project, cluster):
    address, workers = cluster
    source = f"""
        import os, pathlib, time
        folder = pathlib.Path({str(project.folder)!r})

        def run(prompt):
            if prompt == "bad" and not (folder / "killed").exists():
                (folder / f"in-{{os.getppid()}}").touch()
                while not (folder / "killed").exists():
                    time.sleep(0.01)
            return "pong"
    """

    def kill_one():
        wait_for(lambda: list(project.folder.glob("in-*")))
        workers[int(next(project.folder.glob("in-*")).name[3:])].kill()
        project.write("killed", "")

    killer = threading.Thread(target=kill_one)
    killer.start()
    report = project.run(source, TASKS, repeats=20, concurrency=4, cluster=address)
    killer.join()

    assert len({run.trial_id for run in runs_in(report)}) == report.clean_pass_rate.passed == 60
    assert [worker.poll() for worker in workers.values()].count(None) == 1


def test_a_local_cluster_keeps_trials_apart(project):
    source = "import os\ndef run(prompt): return os._exit(1) if prompt == 'bad' else 'pong'"
    report = project.run(source, TASKS, repeats=2, cluster="local")

    assert [(f.check, f.task_id) for f in report.findings] == [("crash", "bad")]


def test_an_address_that_is_none_is_refused(project):
    with pytest.raises(ConfigError, match="no Dask scheduler"):
        project.run("def run(prompt): pass", cluster="nonsense://127.0.0.1:1")
