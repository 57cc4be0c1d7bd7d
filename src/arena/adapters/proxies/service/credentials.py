"""Keeping the keys that a request carries out of every file, wherever they are repeated."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import Any
from urllib.parse import quote, quote_plus

from arena.models.values import leaves
from reliable_agent.redaction import forget_secret, redact_data, remember_secret, secrets_in

_NAME = re.compile(
    r"(?i)key|sig|auth|token|(?:.*[_-])?(?:api[_-]?key|(?:access|auth|api|security)[_-]?token"
    r"|subscription-key|authorization|signature|secret|password|credential)"
)
_MOST_REMEMBERED = 200  # A signature is new in every request.
_SHORTEST_COOKIE = 16  # A shorter one is more likely a setting, such as a language.


class Credentials:
    def __init__(self, declared: Collection[str]) -> None:
        """`declared` are the names of the keys in the OpenAPI file."""
        self._declared = {name.lower() for name in declared}
        self._remembered: dict[str, bool] = {}
        """The least recently seen first, each with whether only this object knows it."""

    def learn(self, headers: Iterable[tuple[str, str]]) -> None:
        """A service may echo a header, and an agent may print one."""
        for name, value in headers:
            if name in ("cookie", "set-cookie"):
                pairs = value.split(";")[: 1 if name == "set-cookie" else None]
                values = (pair.partition("=")[2].strip() for pair in pairs)
                self._remember(value for value in values if len(value) >= _SHORTEST_COOKIE)
            elif self._is_a_key(name):
                self._remember(secrets_in(value))

    def masked(self, query: dict[str, Any], prompts: Iterable[str]) -> dict[str, Any]:
        """What the user's own words hold, such as the `key` of a ticket, is no credential."""
        shown = dict(query)
        for name in filter(self._is_a_key, query):
            values = leaves(query[name])
            if not all(any(value in prompt for prompt in prompts) for value in values):
                spelled = (way(value) for value in values for way in (str, quote, quote_plus))
                self._remember(secret for value in spelled for secret in secrets_in(value))
                shown[name] = redact_data({"password": query[name]})["password"]
        return shown

    def _is_a_key(self, name: str) -> bool:
        return name.lower() in self._declared or bool(_NAME.fullmatch(name[-64:]))

    def _remember(self, secrets: Iterable[str]) -> None:
        for secret in secrets:
            self._remembered[secret] = self._remembered.pop(secret, False) | remember_secret(secret)
            if len(self._remembered) > _MOST_REMEMBERED:
                oldest = next(iter(self._remembered))
                if self._remembered.pop(oldest):
                    forget_secret(oldest)
