"""The progress bar, or plain lines where there is no terminal."""

from __future__ import annotations

import sys
import time
from typing import TYPE_CHECKING

import click

from arena.reporter.terminal import wrapped
from arena.session.observer import Observer, Progress

if TYPE_CHECKING:
    import rich.progress

_LINE_EVERY_S = 5


class ProgressDisplay(Observer):
    def __init__(self) -> None:
        self._bar: rich.progress.Progress | None = None
        self._started = self._told_at = time.monotonic()
        self._waited_on = ""

    def __enter__(self) -> ProgressDisplay:
        return self

    def __exit__(self, *error: object) -> None:
        if self._bar:
            self._bar.stop()

    def started(self, run_id: str, notices: list[str]) -> None:
        for notice in notices:
            click.echo(wrapped(f"Note: {notice}"), err=True)
        self._started = time.monotonic()
        if sys.stderr.isatty():
            self._bar = _bar()
            self._bar.add_task("", total=None, status="")
            self._bar.start()

    def advanced(self, progress: Progress) -> None:
        now = time.monotonic()
        if self._bar:
            self._bar.update(
                self._bar.task_ids[0],
                description=progress.track,
                completed=progress.done,
                total=progress.total,
                status=self._status(progress, now),
            )
        elif now - self._told_at > _LINE_EVERY_S or self._newly_waiting(progress):
            self._told_at = now
            click.echo(f"{progress.track}: {self._status(progress, now)}", err=True)

    def _newly_waiting(self, progress: Progress) -> bool:
        if progress.waiting_on in ("", self._waited_on):
            return False
        self._waited_on = progress.waiting_on
        return True

    def _status(self, progress: Progress, now: float) -> str:
        parts = [f"{progress.done} of {progress.total} trials", f"{progress.failed} failed"]
        if progress.waiting_on:
            parts.append(f"waiting for {progress.waiting_on}")
        elif progress.done:
            left_s = (now - self._started) / progress.done * (progress.total - progress.done)
            parts.append(f"{left_s // 60:.0f}:{int(left_s % 60):02d} left")
        return ", ".join(parts)


def _bar() -> rich.progress.Progress:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = (TextColumn("{task.description}"), BarColumn(24), TextColumn("{task.fields[status]}"))
    return Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
