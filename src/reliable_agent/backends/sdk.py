"""What the backends on an official SDK share: set-up, tool names and typed errors."""

from __future__ import annotations

import hashlib
import importlib
import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from reliable_agent.catalog import PROVIDERS, Provider, retirement_notice
from reliable_agent.classify import classify_exception
from reliable_agent.errors import BadKey, ModelError, PassingError, SetupError, UnknownModel
from reliable_agent.redaction import remember_secret
from reliable_agent.transcript import Message, Reply, Request, ToolCall


class SdkBackend(ABC):
    provider: str
    needs_key = True
    not_in_tool_names = r"[^A-Za-z0-9_-]"

    def __init__(
        self, model: str | None = None, *, api_key: str | None = None, base_url: str | None = None
    ) -> None:
        provider = PROVIDERS[self.provider]
        self.model = model or _variable(provider.model_variable) or provider.default_model or ""
        if not self.model:
            raise SetupError(f"{provider.name} needs a model. Set {provider.model_variable}.")
        key = self._checked_key(provider, api_key or provider.key())
        self.base_url = _checked_url(provider, base_url or _variable(provider.base_url_variable))
        try:
            sdk = importlib.import_module(provider.extra or "")
        except ImportError as error:
            raise SetupError(
                f"The {provider.name} backend needs the {provider.extra!r} extra. "
                f'In your clone, run: pip install ".[{provider.extra}]"'
            ) from error
        self._client = self._connect(sdk, key)

    def generate(self, request: Request) -> Reply:
        on_wire = _wire_names([tool.name for tool in request.tools], self.not_in_tool_names)
        tools = [replace(tool, name=on_wire[tool.name]) for tool in request.tools]
        messages = [_sendable(message, on_wire) for message in request.messages]
        system = _encodable(request.system)
        try:
            response = self._send(replace(request, system=system, tools=tools, messages=messages))
        except json.JSONDecodeError:
            raise PassingError("The model's reply is not JSON. Check the base URL.") from None
        except Exception as error:
            if typed := classify_exception(error):
                raise self._with_advice(typed) from None
            raise
        try:
            reply = self._read(
                response.model_dump(exclude_unset=True, by_alias=True, warnings=False)
            )
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise PassingError(f"The model's reply is not in its format: {error!r}") from None
        original = {wire: name for name, wire in on_wire.items()}
        finish = "tool_use" if reply.tool_calls and reply.finish == "end_turn" else reply.finish
        return replace(reply, tool_calls=_renamed(reply.tool_calls, original), finish=finish)

    @abstractmethod
    def _connect(self, sdk: Any, key: str) -> Any:
        """The SDK's client, with its own retries switched off."""

    @abstractmethod
    def _send(self, request: Request) -> Any:
        """The SDK's response."""

    @abstractmethod
    def _read(self, body: dict[str, Any]) -> Reply:
        """The reply in a response's body."""

    def _checked_key(self, provider: Provider, key: str | None) -> str:
        variables = " or ".join(provider.key_variables)
        if not key and self.needs_key:
            raise SetupError(f"The {provider.name} backend needs a key. Set {variables}.")
        if key and not (key.isascii() and key.isprintable()):
            raise SetupError(f"The key in {variables} has a character that no key has. Reset it.")
        remember_secret(key or "")
        return key or "unused"

    def _with_advice(self, error: ModelError) -> ModelError:
        advice = None
        if isinstance(error, UnknownModel):
            advice = retirement_notice(self.model)
            if not advice and self.provider == "openai" and self.base_url:
                advice = "For a server with only Chat Completions, use openai_compatible."
        elif isinstance(error, BadKey):
            advice = f"It is read from {' or '.join(PROVIDERS[self.provider].key_variables)}."
        return type(error)(f"{error} {advice}", error.status) if advice else error


def parse_arguments(raw: Any) -> dict[str, Any] | str:
    """A call's arguments as an object, or the text as it came if it is not one."""
    if isinstance(raw, dict):
        return raw
    text = raw if isinstance(raw, str) else json.dumps(raw)
    if raw is None or not text.strip():
        return {}
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return parsed if isinstance(parsed, dict) else text


def arguments_object(call: ToolCall) -> dict[str, Any]:
    """A past call's arguments. Some servers reject a history that holds broken ones."""
    return call.arguments if isinstance(call.arguments, dict) else {}


def _variable(name: str | None) -> str | None:
    return os.environ.get(name or "", "").strip() or None


def _checked_url(provider: Provider, url: str | None) -> str | None:
    if url is None:
        return None
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url
    except ValueError:
        pass
    raise SetupError(
        f"The base URL {url!r} is not an http(s) URL. Correct {provider.base_url_variable}."
    )


def _sendable(message: Message, on_wire: Mapping[str, str]) -> Message:
    calls = [replace(call, arguments=_encodable(call.arguments)) for call in message.tool_calls]
    content, native = _encodable(message.content), _encodable(message.native)
    return replace(message, content=content, tool_calls=_renamed(calls, on_wire), native=native)


def _encodable(data: Any) -> Any:
    """The SDKs cannot send a lone surrogate or a NaN, though a model can send us either."""
    text = json.dumps(data, ensure_ascii=False).encode(errors="replace")
    return json.loads(text, parse_constant=lambda _: None)


def _wire_names(names: Sequence[str], forbidden: str) -> dict[str, str]:
    """A name that the provider accepts for each tool. `a.b` and `a_b` stay apart."""
    cleaned = {name: re.sub(rf"{forbidden}|^(?=\d)", "_", name) for name in names}
    taken = list(cleaned.values())
    for name, wire in cleaned.items():
        if len(wire) > 64 or (wire != name and taken.count(wire) > 1):
            cleaned[name] = f"{wire[:55]}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"
    return cleaned


def _renamed(calls: Sequence[ToolCall], names: Mapping[str, str]) -> tuple[ToolCall, ...]:
    return tuple(replace(call, name=names.get(call.name, call.name)) for call in calls)
