"""A real PostgreSQL server on loopback, in a folder of its own."""

import contextlib
import glob
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from tests.support.missing import missing

PASSWORD = "pg-Canary-8841"


@contextlib.contextmanager
def server():
    """Yields the URL of its database."""
    found = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default="")
    if not found:
        missing("PostgreSQL is not installed")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    owner = {"user": "postgres"} if os.geteuid() == 0 else {}  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [Path(found).with_name(program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, cwd=folder, stdout=subprocess.DEVNULL, **owner)

        Path(folder, "password").write_text(PASSWORD)
        if owner:
            shutil.chown(folder, "postgres")
        run("initdb", "-U", "shop", "-A", "scram-sha-256", "--pwfile=password", "--no-sync")
        options = f"-h 127.0.0.1 -p {port} -k {folder} -F"
        run("pg_ctl", "-w", "-l", f"{folder}/log", "-o", options, "start")
        try:
            yield f"postgresql://shop:{PASSWORD}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")
