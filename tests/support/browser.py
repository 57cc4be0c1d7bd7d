"""A real Chromium, and a dashboard on loopback for it to visit."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

NO_CHROMIUM = "needs Chromium or Chrome on the PATH, or named by CHROMIUM"
_NAMES = ("chromium", "chromium-browser", "google-chrome")
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def find_chromium():
    return os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, _NAMES)), None)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=_FLAGS)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def dashboard(folder, script=None):
    """`arena dashboard` in `folder`, or else `streamlit run script`. Gives its address and pid."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = ["arena", "dashboard", "--no-browser", f"--port={port}"]
    if script:
        command = ["streamlit", "run", script, "--server.headless=true", f"--server.port={port}"]
    environment = {k: v for k, v in os.environ.items() if not k.startswith("STREAMLIT_")}
    with subprocess.Popen(
        [sys.executable, "-m", *command], cwd=folder, env=environment, stdin=subprocess.DEVNULL
    ) as server:
        try:
            until(lambda: server.poll() is not None or _listens(port))
            assert server.poll() is None, "the dashboard did not start"
            yield f"http://127.0.0.1:{port}", server.pid
        finally:
            server.kill()


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def _listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
