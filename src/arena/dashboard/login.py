"""The dashboard's token. It is checked before any page, file, upload or socket is served."""

from __future__ import annotations

import hmac
import re
import secrets
from pathlib import Path
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.file_util import get_static_dir

_HEALTH = "/_stcore/health"  # It says "ok", and nothing more.
_COOKIE_SECONDS = 30 * 24 * 3600
_NO_TOKEN = (
    "This dashboard needs its token. Open the address that it printed when it started, which ends "
    "in ?token=... The token is new at each start."
)
_OTHER_ORIGIN = "This dashboard answers only its own pages."


class RequireToken:
    """ASGI middleware. The token comes once in the address, and the page keeps it for its socket.

    A browser sends a cookie to every port of this machine. So ours holds another value, which
    gives the empty page and its files. All data and all commands pass the socket.
    """

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token, self._cookie = app, token, secrets.token_urlsafe(32)
        script = (Path(__file__).with_name("templates") / "login.js").read_text("utf-8")
        page = Path(get_static_dir(), "index.html").read_text("utf-8")
        self._page = page.replace("<head>", f"<head><script>{{{script}}}</script>", 1)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def unframed(message: Message) -> None:
            # Or a page on another port could show it in a frame, under buttons of its own.
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["X-Frame-Options"] = "SAMEORIGIN"
            await send(message)

        if scope["type"] == "lifespan" or scope["path"] == _HEALTH:
            await self._app(scope, receive, send)
        elif (answer := self._answer(HTTPConnection(scope))) is None:
            is_page = scope["type"] == "http" and re.fullmatch(r"/[\w-]*", scope["path"])
            page = HTMLResponse(self._page, headers={"Cache-Control": "no-cache"})
            await (page if is_page else self._app)(scope, receive, unframed)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await answer(scope, receive, send)

    def _answer(self, request: HTTPConnection) -> Response | None:
        """None lets the request through."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if origin is not None and origin.partition("://")[2] != host:
            return PlainTextResponse(_OTHER_ORIGIN, 403)
        cookie = f"arena-token-{host.rpartition(':')[2] if host[-1:].isdigit() else 80}"
        has_token = _is_same(request.query_params.get("token"), self._token)
        if request.scope.get("method", "POST") == "POST":  # A socket has no method.
            return None if has_token else PlainTextResponse(_NO_TOKEN, 403)
        if not (has_token or _is_same(request.cookies.get(cookie), self._cookie)):
            return PlainTextResponse(_NO_TOKEN, 403)
        if "token" not in request.query_params:
            return None
        # The token leaves the address, so that neither a bookmark nor a screenshot holds it.
        query = urlsplit(str(request.url.remove_query_params("token"))).query
        place = f"/{request.url.path.lstrip('/')}?{query}".rstrip("?")
        answer = RedirectResponse(place + f"#token={self._token}" * has_token, 303)
        answer.set_cookie(cookie, self._cookie, _COOKIE_SECONDS, httponly=True)
        return answer


def _is_same(given: str | None, secret: str) -> bool:
    return hmac.compare_digest((given or "").encode(errors="replace"), secret.encode())
