"""Reading a user's file as text, however it was saved."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from arena.errors import ConfigError

LARGEST_FILE_MB = 256
DEEPEST = 64
"""How far lists and mappings may nest in a user's file."""
_FENCED = re.compile(r"(\s*)```[\w-]* *(\n.*\n)``` *\s*", re.DOTALL)
# What UTF-8 and the code pages of other scripts look like when they are read as Windows-1252.
_NOT_WESTERN = re.compile(rb"[\xc2-\xc5][\x80-\xbf]|\xe2[\x80-\x84][\x80-\xbf]|[\x80-\xff]{4}")
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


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
    for encoding in _encodings(data):
        try:
            text = data.decode(encoding)
        except UnicodeError:
            continue
        if "\x00" in text:
            line = text.count("\n", 0, text.index("\x00")) + 1
            raise ConfigError(
                f"{name}:{line}: there is a NUL character. Remove it, and save the file as UTF-8."
            )
        return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")
    raise ConfigError(f"{name}: this is not text in one known encoding. Save it as UTF-8.")


def _unfenced(text: str) -> str:
    """Without the Markdown fence of text copied from a chat. Lines keep their numbers."""
    fenced = _FENCED.fullmatch(text)
    return fenced[1] + fenced[2] if fenced else text


def _encodings(data: bytes) -> Iterator[str]:
    if marked := next((name for mark, name in _MARKS if data.startswith(mark)), None):
        yield marked
    elif b"\x00" in data[:2]:
        yield "utf-16-be" if data[0] == 0 else "utf-16-le"
    else:
        yield "utf-8"
        if not _NOT_WESTERN.search(data):
            yield "cp1252"
