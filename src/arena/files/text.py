"""Reading a user's file as text, however it was saved."""

from __future__ import annotations

import json
import re
from pathlib import Path

from arena.errors import ConfigError

LARGEST_FILE_MB = 256
DEEPEST = 64
"""How far lists and mappings may nest in a user's file."""
_FENCED = re.compile(r"(\s*)```[\w-]* *(\n.*\n)``` *\s*", re.DOTALL)


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > LARGEST_FILE_MB * 2**20:
            raise ConfigError(f"{path}: the file is over {LARGEST_FILE_MB} MB. Split it.")
        return _unfenced(decode(path.read_bytes(), str(path)))
    except FileNotFoundError:
        raise ConfigError(f"{path}: there is no such file. Check the path.") from None
    except IsADirectoryError:
        raise ConfigError(f"{path}: this is a folder. Name a file in it.") from None
    except OSError as error:
        raise ConfigError(f"{path}: it cannot be read ({error.strerror}).") from None


def decode(data: bytes, name: str) -> str:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise ConfigError(f"{name}: this is a workbook or an archive. Save it as CSV.")
    try:  # No code page is guessed: in a short file, nothing tells `£50` from `Ł50`.
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ConfigError(
            f"{name}:{line}: this is in an old code page, which could be misread. "
            'Save it as UTF-8 (in Excel, "CSV UTF-8").'
        ) from None
    if "\x00" in text:
        line = text.count("\n", 0, text.index("\x00")) + 1
        raise ConfigError(
            f"{name}:{line}: there is a NUL character. Remove it, and save the file as UTF-8."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")


def _unfenced(text: str) -> str:
    """Without the Markdown fence of text copied from a chat. Lines keep their numbers."""
    fenced = _FENCED.fullmatch(text)
    return fenced[1] + fenced[2] if fenced else text
