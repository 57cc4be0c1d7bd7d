"""Where the model proxy forwards to. Nothing in a request can change that."""

from __future__ import annotations

import os

import httpx

from arena.errors import ConfigError
from arena.models.settings.addresses import web_address
from arena.models.settings.proxies import MODEL_VARIABLES, ModelProxyConfig

PROVIDERS_OWN = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}


def upstreams(settings: ModelProxyConfig) -> dict[str, httpx.URL]:
    """Each provider's base URL: the config's, or else the one that the agent would have used."""
    stated = {"openai": settings.openai_url, "anthropic": settings.anthropic_url}
    found = {}
    for provider, names in MODEL_VARIABLES.items():
        name = next((name for name in names if os.environ.get(name)), "")
        url = stated[provider] or os.environ.get(name) or PROVIDERS_OWN[provider]
        try:
            found[provider] = httpx.URL(web_address(url))
        except (ValueError, httpx.InvalidURL):
            place = f"agent.model_proxy.{provider}_url" if stated[provider] else name
            raise ConfigError(f"{place} is not an http:// or https:// address. Mend it.") from None
    return found


def beneath(base: httpx.URL, path: str, query: bytes) -> httpx.URL:
    joined = b"&".join(filter(None, (base.query, query)))
    return base.copy_with(path=f"{base.path.rstrip('/')}/{path}", query=joined or None)


def in_public(url: httpx.URL) -> str:
    """The address without anything that could be a credential."""
    return f"{url.scheme}://{url.netloc.decode()}{url.path.rstrip('/')}"
