"""Running a config from Python."""

from __future__ import annotations

import asyncio
import contextlib
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from arena.compare.baseline import BaselineWatch
from arena.config import ConfigSource, load_config
from arena.models.results.report import ArenaReport, TrackResult
from arena.privacy.masking import Masker
from arena.session.observer import Observer
from arena.session.opening import open_session
from arena.session.tracks import run_tracks
from arena.session.watch import Watch
from arena.tracks import TRACK_MAP

OnTrackComplete = Callable[[TrackResult], object]


class ArenaRunner:
    """`config` is a YAML file's path, a dict of the same shape, or an `ArenaConfig`.

    A run writes its store to `output.output_dir`. `save_report` writes the report's files.
    With a `baseline`, the report has a `comparison`, and the run stops once it is clearly worse.
    """

    def __init__(
        self,
        config: ConfigSource,
        on_track_complete: OnTrackComplete | None = None,
        *,
        resume: bool = False,
        baseline: ArenaReport | str | Path | None = None,
    ) -> None:
        self.config = load_config(config, tracks=TRACK_MAP)
        self._on_track_complete = on_track_complete
        self._resume = resume
        self._baseline = baseline

    async def run(self) -> ArenaReport:
        """The loop stays free meanwhile. `on_track_complete` is called on it, and may be async."""
        loop, cancel = asyncio.get_running_loop(), threading.Event()

        def tell(result: TrackResult) -> None:
            asyncio.run_coroutine_threadsafe(self._tell(result), loop).result()

        playing = asyncio.ensure_future(asyncio.to_thread(self._play, tell, cancel))
        try:
            return await asyncio.shield(playing)
        except asyncio.CancelledError:
            cancel.set()
            with contextlib.suppress(Exception):
                await playing
            raise

    def run_sync(self) -> ArenaReport:
        """The same without `await`. It also works inside a running loop, as in a notebook."""

        def tell(result: TrackResult) -> None:
            told = self._on_track_complete(result) if self._on_track_complete else None
            if inspect.iscoroutine(told):
                with ThreadPoolExecutor(1) as pool:
                    pool.submit(asyncio.run, told).result()

        return self._play(tell, threading.Event())

    async def _tell(self, result: TrackResult) -> None:
        if self._on_track_complete and inspect.isawaitable(told := self._on_track_complete(result)):
            await told

    def _play(self, tell: Callable[[TrackResult], None], cancel: threading.Event) -> ArenaReport:
        class Teller(Observer):
            def track_done(self, result: TrackResult, masker: Masker) -> None:
                tell(masker.data(result))

        watch = BaselineWatch(self.config, self._baseline) if self._baseline else Watch()
        opened = open_session(self.config, resume=self._resume, observer=Teller(), cancel=cancel)
        with opened as session:
            session.watch = watch
            return run_tracks(session)
