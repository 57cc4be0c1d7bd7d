"""The loopback server that both proxies share. A token in each path names the trial."""

from __future__ import annotations

import asyncio
import contextvars
import secrets
import socket
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, TypeVar

import uvicorn
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from arena.adapters.proxies.strangers import is_from_a_web_page, is_from_another_user
from arena.intercept import ambient
from arena.intercept.live import LiveTrial

HOST = "127.0.0.1"
T = TypeVar("T")
_ANOTHER_USER = (
    "This address stands in a command line, so it serves only the user who started Arena. Have "
    "the program read it from its environment."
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

    async def answer(self, status: int, body: object, **headers: str) -> None:
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        await JSONResponse(body, status, named)(self.request.scope, self.request.receive, self.send)


class Gateway:
    def __init__(self, *, owner_only: bool) -> None:
        """`owner_only` where a token stands in a command line, and so is no secret."""
        self._owner_only = owner_only
        self.routes: dict[str, Callable[[Arrival], Awaitable[None]]] = {}
        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(
            target=self.loop.run_forever, name="arena-proxies", daemon=True
        )
        self.worker_token = _new_token()
        """For the agent's code in this process, which has one environment for all its trials."""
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
            server_header=False,
            date_header=False,
            timeout_keep_alive=3600,  # Or a client could reuse a connection just as it closes.
        )
        self.thread.start()
        serving = uvicorn.Server(settings).serve([listener])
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

    def url(self, token: str, route: str) -> str:
        return f"{self.origin}/{token}/{route}"

    def trial_of(self, token: str) -> LiveTrial | None:
        """None while the agent loads, or between trials."""
        if trial := self._trials.get(token):
            return trial
        if not secrets.compare_digest(token.encode(), self.worker_token.encode()):
            raise NoEntry
        trials = list(self._trials.values())
        if len(trials) <= 1:
            return trials[0] if trials else None
        for trial in trials:
            trial.needs_own_worker("its model requests do not show which trial they belong to")
        raise NoEntry

    async def _receive(self, scope: Scope, receive: Receive, send: Send) -> None:
        disown()
        request = Request(scope, receive)
        token, route, path = [*scope["path"][1:].split("/", 2), "", ""][:3]
        stranger = Arrival(request, send, token, None, path)
        try:
            trial = self.trial_of(token)
            if is_from_a_web_page(request, self._port):
                await stranger.answer(403, _error("Arena's proxy serves no web page."))
            elif self._owner_only and is_from_another_user(request, self._port):
                await stranger.answer(403, _error(_ANOTHER_USER))
            elif route not in self.routes or ".." in path.replace("\\", "/").split("/"):
                await stranger.answer(404, _error("Arena's proxy serves no such path."))
            else:
                await self.routes[route](Arrival(request, send, token, trial, path))
        except (NoEntry, ambient.TrialOver):
            await stranger.answer(403, _error("This address belongs to no running Arena trial."))
        except ClientDisconnect:
            return


def disown() -> None:
    """The proxies' own work is in no trial, or the SDK's spans would pass for the agent's trail."""
    ambient.trial.set(None)


def _new_token() -> str:
    # Shaped like an API key, so that redaction removes it from whatever the agent prints.
    return f"sk-arena-0{secrets.token_hex(16)}"


def _error(message: str) -> dict[str, Any]:
    return {"error": {"type": "arena_proxy", "message": message}}
