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
    """`arena dashboard` in `folder`, or else `streamlit run script`.

    Gives its address and pid, and the address with the token that it printed.
    """
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = ["arena", "dashboard", "--no-browser", f"--port={port}"]
    if script:
        command = ["streamlit", "run", script, "--server.headless=true", f"--server.port={port}"]
    environment = {k: v for k, v in os.environ.items() if not k.startswith("STREAMLIT_")}
    with subprocess.Popen(
        [sys.executable, "-m", *command],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            printed = next((line for line in server.stdout if "?token=" in line), None)
            assert printed, "the dashboard did not start"
            until(lambda: _listens(port))
            yield f"http://127.0.0.1:{port}", server.pid, printed.split()[-1]
        finally:
            server.kill()


def button(page, name):
    return page.get_by_role("button", name=name)


def download(page, name):
    with page.expect_download() as started:
        button(page, name).click()
    return started.value.path().read_text("utf-8")


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def _listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
