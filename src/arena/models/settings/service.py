"""One entry of `agent.services`: an HTTP service that the agent calls."""

from __future__ import annotations

import re
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from arena.models.fields import Object, Section, Text, listed
from arena.models.settings.addresses import Listen, Variable, web_address
from arena.models.settings.tool import ToolConfig

METHODS = ("GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE")


def service_address(url: str) -> str:
    parts = urlsplit(web_address(re.sub(r"\$\{\w+\}", "0", url)))
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError("must hold no password and no query. The agent sends its own keys")
    try:
        _ = parts.port
    except ValueError:
        raise ValueError("has a port that is not a number from 0 to 65535") from None
    return url


def _address_or_variable(url: str) -> str:
    return url if url.startswith("${") else service_address(url)


class RouteConfig(ToolConfig):
    """The requests that make one tool. It takes every key of a tool."""

    match: Text = Field(description='A method and a path, such as "POST /orders/{id}/refunds".')
    name: Text = Field("", description="By default the OpenAPI file's operationId, or `match`.")
    when: Object | None = Field(None, description="Body fields or headers that must match too.")

    @model_validator(mode="before")
    @classmethod
    def _may_have_no_name(cls, data: Any) -> Any:
        stored = isinstance(data, dict) and data.get("name") == ""
        return {key: value for key, value in data.items() if key != "name"} if stored else data

    @field_validator("match")
    @classmethod
    def _is_a_request(cls, match: str) -> str:
        method, *path = match.split()
        if method.upper() not in METHODS or len(path) != 1 or not path[0].startswith("/"):
            raise ValueError('must be a method and a path, such as "POST /orders/{id}/refunds"')
        if "?" in match:
            raise ValueError("has a query. Move that to `when`, as in {action: cancel}")
        return f"{method.upper()} {path[0]}"

    @model_validator(mode="after")
    def _is_no_function(self) -> RouteConfig:
        for key in ("entry_point", "raises"):
            if getattr(self, key):
                raise ValueError(f"has `{key}`, which is only for a Python function. Remove it")
        if self.when and not self.name:
            raise ValueError("has `when` but no `name` to tell it from the other requests. Add one")
        return self


class ServiceConfig(Section):
    name: Text = Field(description="What messages call the service.")
    url: Annotated[Text, AfterValidator(_address_or_variable)] = Field(
        description="Your test service. A Python agent's requests to it are caught."
    )
    url_variable: Variable | None = Field(None, description="Gives the agent the proxy's address.")
    listen: Listen | None = Field(
        None, description="A fixed host:port for the proxy, for an agent that is already running."
    )
    openapi: Text | None = Field(None, description="An OpenAPI 3 file that names the operations.")
    routes: Annotated[list[RouteConfig], BeforeValidator(listed)] = Field(
        [], description="Names and describes requests. The first that matches counts."
    )
    stall_seconds: float = Field(
        0.5, ge=0, description="How long a request with no reply hangs before it is dropped."
    )
