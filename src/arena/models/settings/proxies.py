"""The settings of the proxies."""

from __future__ import annotations

import shlex
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from arena.models.fields import Section, listed, typed
from arena.models.settings.addresses import Listen, Url, Variable
from arena.models.settings.service import ServiceConfig

MODEL_VARIABLES = {
    # LangChain reads the second name of each pair first.
    "openai": ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
    "anthropic": ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL"),
}


def _switch(example: str, value: Any) -> Any:
    """`true` stands for the defaults, and `false` for no proxy."""
    switched = typed(value)
    if isinstance(switched, str):
        raise ValueError(f"must be true, false or its settings, such as {{{example}}}")
    return ({} if switched else None) if isinstance(switched, bool) else value


def _model_proxy(value: Any) -> Any:
    return _switch("openai_url: http://127.0.0.1:8080/v1", value)


def _servers(value: Any) -> Any:
    return listed(_switch("command: node server.js", value))


def _words(command: Any) -> Any:
    return shlex.split(command) if isinstance(command, str) else command


class ModelProxyConfig(Section):
    openai_url: Url | None = Field(None, description="Where Chat and Responses requests go.")
    anthropic_url: Url | None = Field(None, description="Where Messages requests go.")
    burst: int = Field(2, ge=1, description="How many requests in a row a 429 or a 5xx strikes.")
    listen: Listen | None = Field(
        None, description="A fixed host:port for the proxy, for an agent that is already running."
    )


class McpConfig(Section):
    """One MCP server. With neither `command` nor `url`, Arena serves the suite's world."""

    command: Annotated[list[str] | None, BeforeValidator(_words)] = Field(
        None, min_length=1, description="Starts your stdio server, afresh for each trial."
    )
    env: dict[str, str] = Field({}, description="More variables for `command`.")
    url: Url | None = Field(None, description="Your streamable HTTP server.")
    headers: dict[str, str] = Field({}, description="Sent to `url`.")
    url_variable: Variable | None = Field(None, description="Gives the agent the proxy's URL.")
    command_variable: Variable | None = Field(
        None, description="Gives the agent a command that reaches the proxy over stdio."
    )

    @model_validator(mode="after")
    def _names_one_server(self) -> McpConfig:
        if self.command and self.url:
            raise ValueError("has both `command` and `url`. Keep the one that reaches your server")
        if self.env and not self.command:
            raise ValueError("has `env` but no `command` to give it to. Add one, or remove `env`")
        if self.headers and not self.url:
            raise ValueError("has `headers` but no `url`. Add one, or remove `headers`")
        return self

    @property
    def variables(self) -> list[str]:
        return [name for name in (self.url_variable, self.command_variable) if name]


class ProxySettings(Section):
    """The keys of `agent` that put a proxy between the agent and what it calls."""

    model_proxy: Annotated[ModelProxyConfig | None, BeforeValidator(_model_proxy)] = Field(
        None, description="`true`, or settings: put a proxy before the agent's model API."
    )
    mcp: Annotated[list[McpConfig], BeforeValidator(_servers)] = Field(
        [], description="`true`, a server or a list: put a proxy before the agent's MCP tools."
    )
    services: Annotated[list[ServiceConfig], BeforeValidator(listed)] = Field(
        [], description="The HTTP services that the agent calls. A proxy stands before each."
    )

    @model_validator(mode="after")
    def _tells_servers_apart(self) -> ProxySettings:
        for first in self.mcp[:1]:
            first.url_variable = first.url_variable or "ARENA_MCP_URL"
            first.command_variable = first.command_variable or "ARENA_MCP_COMMAND"
        if not all(server.variables for server in self.mcp):
            raise ValueError(
                "lists several MCP servers. Give each after the first a `url_variable` or a "
                "`command_variable`, so that the agent can find it"
            )
        for what, names in (
            ("variable", self.proxy_variables),
            ("address", self.fixed_addresses),
            ("name", [service.name for service in self.services]),
            ("url", [service.url.rstrip("/") for service in self.services]),
        ):
            if repeated := next((name for name in names if names.count(name) > 1), None):
                raise ValueError(f"uses the {what} {repeated} for two proxies. Change one")
        return self

    @property
    def has_proxies(self) -> bool:
        return bool(self.model_proxy or self.mcp or self.services)

    @property
    def fixed_addresses(self) -> list[str]:
        """A request to one of these names no trial, so trials are played one at a time."""
        addresses = [service.listen for service in self.services]
        addresses += [self.model_proxy.listen] if self.model_proxy else []
        return [address for address in addresses if address]

    @property
    def proxy_variables(self) -> list[str]:
        """The variables that hold a trial's proxy addresses."""
        names = [name for server in self.mcp for name in server.variables]
        names += [service.url_variable for service in self.services if service.url_variable]
        if self.model_proxy:
            names += [name for pair in MODEL_VARIABLES.values() for name in pair]
        return names
