"""Starting Streamlit so that only its owner can reach it, and it reaches nobody."""

from __future__ import annotations

import html
import importlib
import secrets
import tempfile
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

from arena.errors import MissingExtra

SETTINGS: dict[str, object] = {
    "server.address": "127.0.0.1",
    # Without this, a web page could reach the dashboard by pointing its own name at loopback.
    "server.allowedHosts": ["127.0.0.1", "localhost"],
    "server.showEmailPrompt": False,
    "server.fileWatcherType": "none",
    "server.maxUploadSize": 5,
    "logger.hideWelcomeMessage": True,  # Its address lacks the token.
    "browser.gatherUsageStats": False,
    "client.toolbarMode": "viewer",
    "client.showErrorLinks": "false",
    "runner.magicEnabled": False,
    # After Back, the browser may have dropped a message that the server then only refers to.
    "global.minCachedMessageSize": 10**12,
    "theme.light.primaryColor": "#2455c7",
    "theme.dark.primaryColor": "#4f7be8",
}


def serve(store: str, port: int | None, *, open_browser: bool) -> None:
    """Blocks until the server is stopped. As flags, the settings outrank the user's own."""
    try:
        from streamlit.web.cli import main as streamlit
    except ImportError:
        raise MissingExtra("arena dashboard", "dashboard") from None
    forbid_address_lookups()
    settings = dict(SETTINGS)
    if port:
        settings["server.port"] = port
    if not open_browser:
        settings["server.headless"] = True
    flags = [
        f"--{name}={value}"
        for name, values in settings.items()
        for value in (values if isinstance(values, list) else [values])
    ]
    # Done now, so that the first page does not wait for them.
    importlib.import_module("arena.dashboard.app")
    importlib.import_module("arena.dashboard.canvas").compile_templates()
    streamlit(["run", str(Path(__file__).with_name("asgi.py")), *flags, "--", f"--store={store}"])


def app_options() -> dict[str, Any]:
    """The arguments of `streamlit.App`, with a new token."""
    from starlette.middleware import Middleware

    from arena.dashboard.login import RequireToken

    forbid_address_lookups()
    token = secrets.token_urlsafe(32)
    return {
        "script_path": Path(__file__).with_name("app.py"),
        "middleware": [Middleware(RequireToken, token=token)],
        "lifespan": partial(_announced, token),
    }


@asynccontextmanager
async def _announced(token: str, app: object) -> AsyncIterator[None]:
    import streamlit as st

    address = f"http://127.0.0.1:{st.get_option('server.port')}/?token={token}"
    print(
        f"The dashboard is at {address}\nWhoever has this address can run code as you.", flush=True
    )
    with tempfile.TemporaryDirectory(prefix="arena-dashboard-") as private:
        if not st.get_option("server.headless"):
            # Other users can read a browser's command line, so it is given a file that leads on.
            page = Path(private, "open.html")
            page.write_text(f'<meta http-equiv="refresh" content="0;url={html.escape(address)}">')
            threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
        yield


def forbid_address_lookups() -> None:
    """To judge a request from another site, Streamlit asks a web service for our public address.

    No setting turns that off.
    """
    from streamlit import net_util

    for name in ("get_external_ip", "get_internal_ip"):
        setattr(net_util, name, lambda: None)
