"""Writing a report's files."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from arena.errors import StoreError
from arena.models.results.report import ArenaReport
from arena.models.results.report_json import report_json
from arena.reporter.markdown import render_markdown
from arena.store.run import StoredRun
from arena.store.store import Store


def save_report(report: ArenaReport, output_dir: str | Path = "reports") -> dict[str, Path]:
    """Write the Markdown and the JSON, and return their paths under "markdown" and "json".

    With `report_format: html`, the one-file report is written too, under "html".
    """
    stem = Path(os.path.expanduser(output_dir)) / report.run_id
    with _stored(report, output_dir) as run:
        store = run.commands().store if run else None
    paths = {
        "markdown": write_file(stem.with_suffix(".md"), render_markdown(report, store)),
        "json": write_file(stem.with_suffix(".json"), _json_pieces(report)),
    }
    if report.config.output.report_format == "html":
        paths["html"] = save_html(report, stem.with_suffix(".html"), output_dir)
    return paths


def save_html(report: ArenaReport, path: Path, store: str | Path) -> Path:
    from arena.reporter.html.page import render_html  # Most runs need no templates.

    with _stored(report, store) as run:
        return write_file(path, render_html(report, run))


@contextlib.contextmanager
def _stored(report: ArenaReport, store: str | Path) -> Iterator[StoredRun | None]:
    """The run, if it is in `store` or where its config put it."""
    with contextlib.ExitStack() as stack:
        run = None
        for folder in (store, report.config.output.output_dir):
            with contextlib.suppress(StoreError):
                run = run or stack.enter_context(Store(folder)).run(report.run_id)
        yield run


def render_json(report: ArenaReport) -> str:
    return "".join(_json_pieces(report))


def _json_pieces(report: ArenaReport) -> Iterator[str]:
    return chain(report_json(report), "\n")


def write_file(path: Path, text: str | Iterable[str]) -> Path:
    """The file is whole or absent, whatever stops the write. Only its owner can read it."""
    draft = path.with_name(f".{path.name}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.unlink(missing_ok=True)
        draft.touch(0o600, exist_ok=False)
        with draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
            file.writelines([text] if isinstance(text, str) else text)
        draft.replace(path)
    except OSError as error:
        with contextlib.suppress(OSError):
            draft.unlink()
        raise StoreError(
            f"{path}: it cannot be written ({error.strerror}). Free some space, or choose a "
            "folder that you can write to."
        ) from None
    return path
