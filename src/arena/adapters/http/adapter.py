"""A deployed agent: an OpenAI-compatible endpoint, or any that takes and gives JSON."""

from __future__ import annotations

import json
import re
from typing import Any, NoReturn
from urllib.parse import quote

from arena.adapters.base import Conversation, Outage
from arena.adapters.built_in.tool_loop import (
    OWN_LOOP,
    USUAL_MAX_STEPS,
    out_of_steps,
    record_step,
    result_of,
    spec_of,
)
from arena.adapters.http.streams import failure_in, joined, parts_of
from arena.adapters.loading.extras import require
from arena.adapters.model_calls.usage import model_called, usage_in
from arena.adapters.outside import Misfit, OutsideAdapter
from arena.adapters.proxies.model.api import MISSHAPEN
from arena.adapters.proxies.model.chat import Chat
from arena.adapters.transport.paths import at_path
from arena.adapters.transport.template import TURN_VALUES, fill, fill_text
from arena.errors import ConfigError
from arena.intercept.current_trial import TrialOver
from arena.intercept.live import LiveTrial
from arena.intercept.results import describe
from arena.intercept.toolbox import Toolbox
from arena.models.settings.config import ArenaConfig
from arena.models.trials.events import SERVER_ERROR
from arena.models.values import as_text, clip, structured
from reliable_agent.classify import classify_response, retry_after_seconds
from reliable_agent.errors import QuotaSpent

_MOST_REPLY_MB = 64
_CHAT = "/chat/completions"
_CONNECT_SECONDS = 10.0
_CHECK_SERVICE = "Read the service's log, and check its keys, agent.url and agent.request"


class HttpAdapter(OutsideAdapter):
    asynchronous = True

    def __init__(self, config: ArenaConfig, toolbox: Toolbox) -> None:
        super().__init__(config, toolbox)
        agent = config.agent
        self._httpx = require("httpx", agent.type, "http")
        self._tls = self._httpx.create_ssl_context()
        self._is_chat = agent.request is None
        if agent.send_tools and not self._is_chat:
            raise ConfigError(
                "agent.send_tools: tools can be sent only to an OpenAI-compatible endpoint. "
                "Remove it, or remove agent.request."
            )
        self.offers_tools = agent.send_tools
        names = self.read_templates(url=agent.url, headers=agent.headers, request=agent.request)
        if self._is_chat:
            names.add("messages")
        self._check_address()
        self.cannot_suffer["restart"] = (
            "Arena does not start the agent's server, so cannot kill it."
        )
        if agent.send_tools:
            self.cannot_suffer["cancelled"] = OWN_LOOP

    async def aanswer(self, talk: Conversation) -> object:
        talk.state = talk.state or _Session(self._httpx.Cookies())
        # A client for each turn, so that no trial is sent another's cookies.
        connect_s = min(_CONNECT_SECONDS, self.config.eval.timeout_seconds / 2)
        timeout = self._httpx.Timeout(None, connect=connect_s)
        client = self._httpx.AsyncClient(
            verify=self._tls, timeout=timeout, cookies=talk.state.cookies.jar
        )
        try:
            async with client:
                exchange = self._chat if self._is_chat else self._templated
                reply = await exchange(client, talk, self.values_of(talk))
        except Misfit as misfit:
            if talk.is_answered:  # A 409 or a 204 is a fair reply to a repeat.
                return None
            self.end_in_doubt(talk.trial, str(misfit))
            raise TrialOver from None
        self.outages.reached = True
        return reply

    def _check_address(self) -> None:
        values = dict.fromkeys((*TURN_VALUES, *self.config.input_names), "x")
        try:
            url = self._url(values)
        except self._httpx.InvalidURL:
            url = None
        if url is None or url.scheme not in ("http", "https") or not url.host:
            raise ConfigError(
                f"agent.url: {self.config.agent.url} is not a web address. Start it with "
                "http:// or https://."
            )
        for name, value in self._headers(values).items():
            if not re.fullmatch(r"[\w-]+:[ -~]*", f"{name}:{value}", re.ASCII):
                raise ConfigError(f"agent.headers: {name} must be plain ASCII on one line.")

    def _url(self, values: dict[str, Any]) -> Any:
        names = values.keys() & {*TURN_VALUES, *self.config.input_names}
        quoted = {name: quote(as_text(values[name]), "", errors="replace") for name in names}
        url = self._httpx.URL(fill_text(self.config.agent.url or "", {**values, **quoted}))
        if self._is_chat and re.search(r"/v\d+/?$", url.path):
            return url.copy_with(path=url.path.rstrip("/") + _CHAT)
        return url

    def _headers(self, values: dict[str, Any]) -> dict[str, str]:
        stated = self.config.agent.headers
        filled = {name.lower(): fill_text(text, values).strip() for name, text in stated.items()}
        return {"content-type": "application/json", **filled}

    async def _templated(self, client: Any, talk: Conversation, values: dict[str, Any]) -> object:
        parts = await self._post(client, talk, values, fill(self.config.agent.request, values))
        self._count_tokens(talk, parts[-1])
        path = self.config.agent.response_path or ""
        pieces = [piece for part in parts if isinstance(piece := at_path(part, path), str)]
        if failure := failure_in(parts, path):
            said = f"ended its stream with an error: {clip(failure, 300)}"
            if not talk.trial.struck and (outage := self.outages.in_text(said, talk.trial)):
                raise outage
            self._crash(talk.trial, said, failure)
        if len(parts) == 1 or not pieces:
            return self.read_reply(talk, parts[-1])
        for part in parts:
            self.read_steps(talk, part)
        return joined(pieces)

    async def _chat(self, client: Any, talk: Conversation, values: dict[str, Any]) -> object:
        agent, messages = self.config.agent, talk.state.messages
        if agent.system_prompt and not messages:
            messages.append({"role": "system", "content": agent.system_prompt})
        messages.append(values["messages"][-1])
        body: dict[str, Any] = {"model": agent.model or agent.name, "messages": messages}
        if tools := self.tools_for(talk) if self.offers_tools else {}:
            body["tools"] = [{"type": "function", "function": spec_of(t)} for t in tools.values()]
        for _ in range(limit := agent.max_steps or USUAL_MAX_STEPS):
            parts = await self._post(client, talk, values, body)
            self._count_tokens(talk, parts[-1])
            self.read_steps(talk, parts[-1])
            messages.append(message := _message_in(parts, agent.response_path))
            if not (tools and message.get("tool_calls")):
                return _text_of(message)
            self.outages.reached = True
            for call in message["tool_calls"]:
                name, arguments = call["function"]["name"], call["function"].get("arguments")
                result = await result_of(tools, name, arguments)
                record_step(talk, name, structured(arguments))
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        raise out_of_steps(talk, limit)

    def _count_tokens(self, talk: Conversation, reply: Any) -> None:
        if usage := usage_in(reply):
            model = reply.get("model") or self.config.agent.model or ""
            talk.trial.emit(model_called(self.config, str(model), usage))

    async def _post(
        self, client: Any, talk: Conversation, values: dict[str, Any], body: Any
    ) -> list[Any]:
        """The reply as JSON data or text: one item, or one for each event of a stream."""
        url, data = self._url(values), bytearray()
        request = {"content": json.dumps(body), "headers": self._headers(values)}
        try:
            async with client.stream("POST", url, **request) as response:
                async for chunk in response.aiter_bytes():
                    data += chunk
                    if len(data) > _MOST_REPLY_MB * 2**20:
                        raise Misfit(f"replied with more than {_MOST_REPLY_MB} MB")
        except (self._httpx.ConnectError, self._httpx.ConnectTimeout) as error:
            reason = f"{self.config.agent.url} cannot be reached ({describe(error)})."
            advice = "Check agent.url, and that the agent is running."
            raise self.outages.unreachable(f"{reason} {advice}") from None
        except self._httpx.RequestError as error:
            raise Misfit(f"broke off its reply ({describe(error)})") from None
        text = data.decode(response.encoding or "utf-8", "replace").removeprefix("\ufeff")
        if not response.is_success:
            self._fail(talk.trial, response, text)
        return parts_of(text, response.headers.get("content-type", ""))

    def _fail(self, trial: LiveTrial, response: Any, text: str) -> None:
        status = response.status_code
        said = f"answered HTTP {status}: {clip(' '.join(text.split()), 300)}".removesuffix(": ")
        if outage := self._outage_in(trial, response, text, f"{self.config.agent.url} {said}"):
            raise outage
        if status < 500:
            raise Misfit(said)
        self._crash(trial, said, text)

    def _crash(self, trial: LiveTrial, said: str, text: str) -> NoReturn:
        self.end_in_doubt(trial, said, clip(text, 20_000), code=SERVER_ERROR, advice=_CHECK_SERVICE)
        raise TrialOver

    def _outage_in(self, trial: LiveTrial, response: Any, text: str, said: str) -> Outage | None:
        status = response.status_code
        # An agent may pass an injected fault on as a status of its own.
        struck = [fault.kind for fault in trial.struck]
        if struck and (status != 429 or any("rate_limit" in kind for kind in struck)):
            return None
        if status == 401 or (status == 403 and not self.outages.reached):
            return Outage(f"{said}. Check the key in agent.headers.")
        if status < 500 and isinstance(classify_response(status, text), QuotaSpent):
            return Outage(f"{said}. The account's quota is spent.")
        if status in (429, 503):
            return Outage(said, retry_in_s=retry_after_seconds(response.headers) or 0)
        if status in (502, 504) and not self.outages.reached:
            return self.outages.unreachable(f"{said}. Check that the agent is running.")
        if response.is_redirect:
            return Outage(f"{said}. Set agent.url to {response.headers.get('location')}.")
        if status in (404, 405) and not self.outages.reached:
            return Outage(f"{said}. Check agent.url and agent.model.")
        return self.outages.in_text(said, trial)


class _Session:
    def __init__(self, cookies: Any) -> None:
        self.cookies = cookies
        self.messages: list[dict[str, Any]] = []


def _message_in(parts: list[Any], path: str | None) -> dict[str, Any]:
    if at_path(parts[0], "choices.0.delta") is not None or len(parts) > 1:
        if not any(at_path(part, "choices.0.finish_reason") for part in parts):
            raise Misfit("ended its stream before the answer was finished")
        try:
            parts = [Chat().assemble([part for part in parts if isinstance(part, dict)])]
        except MISSHAPEN:
            raise Misfit("streamed something that is no chat completion") from None
        for call in at_path(parts[0], "choices.0.message.tool_calls") or ():
            call.pop("index", None)
        path = None
    message = at_path(parts[0], path or "choices.0.message")
    if isinstance(message, str):
        return {"role": "assistant", "content": message}
    if not isinstance(message, dict):
        raise Misfit(
            f"replied with no chat completion: {clip(as_text(parts[0]), 300)}. For another "
            "format, set agent.request and agent.response_path"
        )
    return {key: value for key, value in message.items() if value not in (None, [])}


def _text_of(message: dict[str, Any]) -> str:
    content = message.get("content") or message.get("refusal") or ""
    if message.get("tool_calls") and not content:
        raise Misfit("asked its caller to run a tool. To have Arena do so, set agent.send_tools")
    if isinstance(content, list):
        return "".join(at_path(part, "text") or "" for part in content)
    return as_text(content)
