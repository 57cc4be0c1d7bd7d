"""The process of a background run. Its order comes on standard input."""

from __future__ import annotations

import json
import os
import sys
import threading
import traceback
from dataclasses import asdict
from pathlib import Path
from typing import Any

from arena.config import parse_config
from arena.dashboard.jobs import Job, Jobs
from arena.errors import ArenaError, ConfigError, Interrupted, StoreError
from arena.models.results.report import TrackResult
from arena.models.settings.config import ArenaConfig
from arena.models.settings.gate import BudgetConfig
from arena.privacy.masking import Masker
from arena.reporter import save_report
from arena.reporter.text import exported
from arena.session.observer import Observer, Progress
from arena.session.opening import open_session
from arena.session.resume import RunChanged
from arena.session.stopping import stoppable
from arena.session.tracks import run_tracks
from arena.store.store import Store
from arena.tracks import TRACK_MAP

_TICK_S = 0.2


class _Teller(Observer):
    def __init__(self, job: Job) -> None:
        self._job = job

    def started(self, run_id: str, notices: list[str]) -> None:
        self._job.run_id, self._job.notices = run_id, [exported(notice) for notice in notices]

    def advanced(self, progress: Progress) -> None:
        for name, value in asdict(progress).items():
            setattr(self._job, name, value)

    def track_done(self, result: TrackResult, masker: Masker) -> None:
        self._job.scores = {**self._job.scores, str(result.track): result.score}


def main(store: str, job_id: str) -> None:
    order, jobs = json.load(sys.stdin), Jobs(Path(store))
    if (job := jobs.get(job_id)) is None:
        return
    with open(os.devnull, "w") as nowhere:  # Its reader, the dashboard, may be shut down.
        os.dup2(nowhere.fileno(), sys.stderr.fileno())
    over = threading.Event()
    with stoppable() as cancel:
        keeper = threading.Thread(target=_keep_in_touch, args=(jobs, job, cancel, over))
        keeper.start()
        try:
            _play(_config(order, jobs.store, job_id), "resume" in order, _Teller(job), cancel)
        except (Interrupted, KeyboardInterrupt):
            job.error = "It was stopped before its first trial."
        except RunChanged as error:
            job.error, job.changed = exported(error.cause), True
        except ArenaError as error:
            job.error = exported(str(error))
        except Exception:
            job.error = exported(traceback.format_exc())
        finally:
            over.set()
            keeper.join()
    job.ended = True
    jobs.save(job)


def _config(order: dict[str, Any], store: Path, job_id: str) -> ArenaConfig:
    if "config" in order:
        config = parse_config(order["config"], "the config", tracks=TRACK_MAP)
        folder = Path(order["folder"])
    else:
        with Store(store) as opened:
            config = opened.run(order["run"]).config
        folder = config.folder
        if "[secret:" in config.agent.model_dump_json():
            raise ConfigError(
                "The stored config lacks the secrets that it spelled out. Start it again from "
                "New run, and write each as ${VARIABLE} so that it can be resumed."
            )
    # A resumed run is found by its config's path, so each job has a path of its own.
    config.read_from(folder / f"dashboard-{job_id}.yaml")
    if order.get("budget") is not None:
        config.eval.budget = BudgetConfig(**order["budget"])
    config.output = config.output.model_copy(update={"output_dir": str(store)})
    return config


def _play(config: ArenaConfig, resume: bool, teller: _Teller, cancel: threading.Event) -> None:
    with open_session(config, resume=resume, observer=teller, cancel=cancel) as session:
        report = run_tracks(session)
    save_report(report, config.output.output_dir)


def _keep_in_touch(jobs: Jobs, job: Job, cancel: threading.Event, over: threading.Event) -> None:
    told = job.model_copy()
    while not over.wait(_TICK_S):
        if jobs.stopping(job.id):
            cancel.set()
        if job != told:
            told = job.model_copy()
            try:
                jobs.save(told)
            except StoreError:
                continue  # A missed tick must not end the run.
