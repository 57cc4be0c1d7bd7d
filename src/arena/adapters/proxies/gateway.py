"""The loopback server that the proxies share.

A token names a request's trial. It stands in the path or in a header, or belongs to the port.
"""

from __future__ import annotations

import asyncio
import contextvars
import os
import secrets
import socket
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import uvicorn
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from arena.adapters.proxies.strangers import is_foreign, is_from_a_web_page, is_from_another_user
from arena.errors import ConfigError
from arena.intercept import current_trial
from arena.intercept.live import LiveTrial

HOST = "127.0.0.1"
TOKEN_HEADER = "arena-trial"
"""On a request that was caught in the worker: a token, and maybe a space and a note."""
T = TypeVar("T")
_ANOTHER_USER = (
    "This address stands in a command line, so it serves only the user who started Arena. Have "
    "the program read it from its environment."
)
_FOREIGN = (
    "Arena's proxy serves no web page. Send no Origin header, and address it by an IP address or a "
    "local name."
)


class NoEntry(Exception):
    """A token that belongs to no running trial."""


@dataclass(frozen=True, slots=True)
class Arrival:
    """A request that showed a good token. `path` is what follows the name of its route."""

    request: Request
    send: Send
    token: str
    trial: LiveTrial | None
    path: str

    @property
    def was_caught(self) -> bool:
        """Whether the agent asked for another address, and Arena brought the request here."""
        port = self.request.scope["server"][1]
        headers = self.request.headers
        return TOKEN_HEADER in headers and not headers.get("host", "").endswith(f":{port}")

    async def answer(self, status: int, body: object, **headers: str) -> None:
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        await JSONResponse(body, status, named)(self.request.scope, self.request.receive, self.send)


Receiver = Callable[[Arrival], Awaitable[None]]


class Gateway:
    def __init__(self, *, owner_only: bool) -> None:
        """`owner_only` where a token stands in a command line, and so is no secret."""
        self._owner_only = owner_only
        self.routes: dict[str, Receiver] = {}
        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(
            target=self.loop.run_forever, name="arena-proxies", daemon=True
        )
        self.worker_token = _new_token()
        """For the agent's code in this process, which has one environment for all its trials."""
        self.setup_token = _new_token()
        """For a reset and a read of the state, which are no calls of the agent's."""
        self._ports: dict[int, tuple[str, Receiver]] = {}
        self._trials: dict[str, LiveTrial] = {}
        self._tasks: set[asyncio.Task[Any]] = set()
        listener = socket.create_server((HOST, 0), backlog=2048)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._port = listener.getsockname()[1]
        self.origin = f"http://{HOST}:{self._port}"
        settings = uvicorn.Config(
            self._receive,
            interface="asgi3",
            lifespan="off",
            ws="none",
            log_config=None,
            log_level="critical",
            proxy_headers=False,
            server_header=False,
            date_header=False,
            timeout_keep_alive=3600,  # Or a client could reuse a connection just as it closes.
        )
        self.thread.start()
        settings.load()
        self._server = uvicorn.Server(settings)
        serving = self._server.serve([listener])
        self.loop.call_soon_threadsafe(self.spawn, serving, context=contextvars.Context())

    def wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        return self.submit(work).result()

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        """Do `work` on the proxies' loop, from another thread."""

        async def disowned() -> T:
            disown()
            return await work

        return asyncio.run_coroutine_threadsafe(disowned(), self.loop)

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Start a task that lives on when whoever asked for it is cancelled."""
        task = self.loop.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def admit(self, trial: LiveTrial) -> str:
        """A token that holds until the trial ends."""
        token = _new_token()
        self._trials[token] = trial
        trial.at_end(lambda: self._trials.pop(token))
        return token

    def open_port(self, token: str, receive: Receiver) -> int:
        """A port whose requests all have this token. A trial's closes when the trial ends."""
        trial = self._trials.get(token)
        return self._serve(socket.create_server((HOST, 0), backlog=2048), token, receive, trial)

    def listen(self, address: str, receive: Receiver, setting: str) -> None:
        """Serve at a fixed address. Its requests belong to the one trial that is running."""
        host, _, port = address.rpartition(":")
        family = socket.AF_INET6 if host.startswith("[") else socket.AF_INET
        try:
            listener = socket.create_server((host.strip("[]"), int(port)), family=family)
        except OSError as error:
            cause = os.strerror(code) if (code := error.errno or 0) > 0 else "no such host"
            raise ConfigError(
                f"{setting}: Arena cannot listen on {address} ({cause}). Choose a free port of "
                "this machine. It is the proxy's address, and not the upstream's."
            ) from None
        self._serve(listener, self.worker_token, receive, None)

    def _serve(
        self, listener: socket.socket, token: str, receive: Receiver, trial: LiveTrial | None
    ) -> int:
        port: int = listener.getsockname()[1]
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._ports[port] = token, receive
        settings, state = self._server.config, self._server.server_state
        kind: Any = settings.http_protocol_class
        protocol = partial(kind, config=settings, server_state=state, app_state={})
        server = self.wait_for(self.loop.create_server(protocol, sock=listener, backlog=2048))

        def close() -> None:
            del self._ports[port]
            server.close()

        if trial:
            trial.at_end(lambda: self.loop.call_soon_threadsafe(close))
        return port

    def url(self, token: str, route: str) -> str:
        return f"{self.origin}/{token}/{route}"

    def trial_of(self, token: str) -> LiveTrial | None:
        """None while the agent loads, or between trials."""
        if trial := self._trials.get(token):
            return trial
        if secrets.compare_digest(token.encode(), self.setup_token.encode()):
            return None
        if not secrets.compare_digest(token.encode(), self.worker_token.encode()):
            raise NoEntry
        trials = list(self._trials.values())
        if len(trials) <= 1:
            return trials[0] if trials else None
        for trial in trials:
            trial.needs_own_worker("its requests do not show which trial they belong to")
        raise NoEntry

    async def _receive(self, scope: Scope, receive: Receive, send: Send) -> None:
        disown()
        request = Request(scope, receive)
        token, route, path = [*scope["path"][1:].split("/", 2), "", ""][:3]
        stranger = Arrival(request, send, token, None, path)
        try:
            if scope["server"][1] != self._port:
                await self._receive_at_port(stranger)
                return
            trial = self.trial_of(token)
            if is_from_a_web_page(request, self._port):
                await stranger.answer(403, error_body("Arena's proxy serves no web page."))
            elif self._owner_only and is_from_another_user(request, self._port):
                await stranger.answer(403, error_body(_ANOTHER_USER))
            elif route not in self.routes or ".." in path.replace("\\", "/").split("/"):
                await stranger.answer(404, error_body("Arena's proxy serves no such path."))
            else:
                await self.routes[route](Arrival(request, send, token, trial, path))
        except (NoEntry, current_trial.TrialOver):
            await stranger.answer(
                403, error_body("This address belongs to no running Arena trial.")
            )
        except ClientDisconnect:
            return

    async def _receive_at_port(self, stranger: Arrival) -> None:
        request, path = stranger.request, stranger.request.scope["path"]
        if (found := self._ports.get(request.scope["server"][1])) is None:
            raise NoEntry
        token = request.headers.get(TOKEN_HEADER, found[0]).partition(" ")[0]
        if TOKEN_HEADER not in request.headers and is_foreign(request):
            await stranger.answer(403, error_body(_FOREIGN))
        elif not path.startswith("/") or ".." in path.replace("\\", "/").split("/"):
            await stranger.answer(404, error_body("Arena's proxy serves no such path."))
        else:
            await found[1](Arrival(request, stranger.send, token, self.trial_of(token), path[1:]))


def disown() -> None:
    """The proxies' own work is in no trial, or the SDK's spans would pass for the agent's trail."""
    current_trial.trial.set(None)


def _new_token() -> str:
    # Shaped like an API key, so that redaction removes it from whatever the agent prints.
    return f"sk-arena-0{secrets.token_hex(16)}"


def error_body(message: str) -> dict[str, Any]:
    return {"error": {"type": "arena_proxy", "message": message}}
