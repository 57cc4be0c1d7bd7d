"""The dashboard's token. It is checked before any page, file, upload or socket is served."""

from __future__ import annotations

import hmac
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEALTH = "/_stcore/health"  # It says "ok", and nothing more.
_COOKIE_SECONDS = 30 * 24 * 3600
_NO_TOKEN = (
    "This dashboard needs its token. Open the address that it printed when it started, which ends "
    "in ?token=... The token is new at each start."
)
_OTHER_ORIGIN = "This dashboard answers only its own pages."


class RequireToken:
    """ASGI middleware. The token comes once in the address, and from then on in a cookie."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def unframed(message: Message) -> None:
            # Or a page on another port could show it in a frame, under buttons of its own.
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["X-Frame-Options"] = "SAMEORIGIN"
            await send(message)

        if scope["type"] == "lifespan" or scope["path"] == _HEALTH:
            await self._app(scope, receive, send)
        elif (answer := self._answer(HTTPConnection(scope))) is None:
            await self._app(scope, receive, unframed)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await answer(scope, receive, send)

    def _answer(self, request: HTTPConnection) -> Response | None:
        """None lets the request through."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        # A browser sends the cookie from any port of this machine, so it alone proves too little.
        if origin is not None and origin.partition("://")[2] != host:
            return PlainTextResponse(_OTHER_ORIGIN, 403)
        cookie = f"arena-token-{host.rpartition(':')[2] if host[-1:].isdigit() else 80}"
        given = request.query_params.get("token")
        if not any(self._is_token(one) for one in (given, request.cookies.get(cookie))):
            return PlainTextResponse(_NO_TOKEN, 403)
        if given is None:
            return None
        # The token leaves the address, so that neither a bookmark nor a screenshot holds it.
        query = urlsplit(str(request.url.remove_query_params("token"))).query
        answer = RedirectResponse(f"/{request.url.path.lstrip('/')}?{query}".rstrip("?"), 303)
        answer.set_cookie(cookie, self._token.decode(), _COOKIE_SECONDS, httponly=True)
        return answer

    def _is_token(self, given: str | None) -> bool:
        return hmac.compare_digest((given or "").encode(errors="replace"), self._token)
