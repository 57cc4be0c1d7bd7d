"""Keeping web pages and the machine's other users out of the proxies, which hold users' keys."""

from __future__ import annotations

import contextlib
import os
import re
import tempfile
from pathlib import Path

from starlette.requests import Request

_CONNECTIONS = Path("/proc/net/tcp")
# An IP address, a name with no dot, or one under a suffix that nobody can register.
_LOCAL_HOST = re.compile(
    r"(?i)(?:[\d.]+|\[[\da-f:.]+\]|[\w-]+|[\w.-]+\.(?:internal|local|localhost))(?::\d+)?"
)


def is_from_a_web_page(request: Request, port: int) -> bool:
    """A browser names the page's origin, or after DNS rebinding, the page's host."""
    own = (f"127.0.0.1:{port}", f"localhost:{port}")
    return "origin" in request.headers or request.headers.get("host") not in own


def is_foreign(request: Request) -> bool:
    """As `is_from_a_web_page`, for a port that a container may know by a name of its own."""
    headers = request.headers
    from_a_page = "origin" in headers or headers.get("sec-fetch-site", "none") != "none"
    return from_a_page or not _LOCAL_HOST.fullmatch(headers.get("host", ""))


def is_from_another_user(request: Request, port: int) -> bool:
    """Only Linux says who made a connection. Root can read every key anyway."""
    if request.client is None or not _CONNECTIONS.exists():
        return False
    ends = (f":{request.client.port:04X}", f":{port:04X}")
    for name in ("tcp", "tcp6"):
        with contextlib.suppress(FileNotFoundError):
            for line in _CONNECTIONS.with_name(name).read_text().splitlines()[1:]:
                _, local, remote, state, _, _, _, user, *_ = line.split()
                if (local[-5:], remote[-5:]) == ends and state == "01":  # Established.
                    return int(user) not in (0, os.getuid())
    return True


def private_file(text: str) -> Path:
    """For a secret that a program needs: every user can read a command line."""
    folder = os.environ.get("ARENA_PRIVATE_FOLDER")  # The launcher removes it after the run.
    descriptor, name = tempfile.mkstemp(prefix="arena-", dir=folder)
    with os.fdopen(descriptor, "w") as file:
        file.write(text)
    return Path(name)
