"""A folder, as a mapping from each file's path to its content."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

from arena.state.parts import MOST_BYTES, Ignored, StateError, too_large
from arena.state.source import Source

MOST_FILES = 100_000


class Folder(Source):
    pattern = re.compile(
        r"(?!.*(::|://))(.*[/\\]|(\.{0,2}|~)/.*|\.)(?<!\.db)(?<!\.sqlite)(?<!\.sqlite3)"
    )
    example = "./data/"

    def read(self, ignored: Ignored) -> Any:
        root = (self.address.folder / os.path.expanduser(self.address.text)).resolve()
        if not root.is_dir():
            raise StateError(f"there is no folder {root}. Check the path, or create it")
        files = self._files(root, ignored)
        if sum(path.stat().st_size for path in files.values()) > MOST_BYTES:
            raise too_large(f"{MOST_BYTES // 2**20} MB")
        return {n: p.read_bytes().decode(errors="backslashreplace") for n, p in files.items()}

    def _files(self, root: Path, ignored: Ignored) -> dict[str, Path]:
        def name_of(path: Path) -> str:
            return path.relative_to(root).as_posix()

        def counts(path: Path) -> bool:
            ours = path == self.address.output_dir or path.name == "__pycache__"
            return not ours and ignored.below(name_of(path)) is not None

        files: dict[str, Path] = {}
        for parent, folders, names in os.walk(root):
            folders[:] = sorted(name for name in folders if counts(Path(parent, name)))
            paths = (Path(parent, name) for name in sorted(names))
            files.update({name_of(p): p for p in paths if p.is_file() and counts(p)})
            if len(files) > MOST_FILES:
                raise too_large(f"{MOST_FILES:,} files")
        return files


SOURCE = Folder
