"""The one place that names providers, their default models and their retired ones."""

from __future__ import annotations

import os
from dataclasses import dataclass
from datetime import date

from reliable_agent.errors import SetupError


@dataclass(frozen=True, slots=True)
class Provider:
    name: str
    default_model: str | None
    model_variable: str | None = None
    key_variables: tuple[str, ...] = ()
    base_url_variable: str | None = None
    extra: str | None = None
    """The extra that installs its SDK, which is also the SDK's module."""

    def key(self) -> str | None:
        """The first of its key variables that is set."""
        values = (os.environ.get(name, "").strip() for name in self.key_variables)
        return next(filter(None, values), None)


PROVIDERS = {
    provider.name: provider
    for provider in (
        Provider(
            "anthropic",
            "claude-sonnet-5-5",
            "CLAUDE_MODEL",
            ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
            "ANTHROPIC_BASE_URL",
            "anthropic",
        ),
        Provider(
            "openai",
            "gpt-6.2-sol",
            "OPENAI_MODEL",
            ("OPENAI_API_KEY",),
            "OPENAI_BASE_URL",
            "openai",
        ),
        Provider(
            "cohere",
            "command-a-03-2025",
            "COHERE_MODEL",
            ("CO_API_KEY", "COHERE_API_KEY"),
            "CO_API_URL",
            "cohere",
        ),
        Provider(
            "openai_compatible",
            None,
            "OPENAI_MODEL",
            ("OPENAI_API_KEY",),
            "OPENAI_BASE_URL",
            "openai",
        ),
        Provider("fake", "fake"),
    )
}
_ALIASES = {"claude": "anthropic"}
_FAMILIES = {"anthropic": ("claude",), "openai": ("gpt", "o1", "o3", "o4"), "cohere": ("command",)}


@dataclass(frozen=True, slots=True)
class Retirement:
    on: date
    successor: str


REVIEWED_ON = date(2026, 12, 25)
"""When the table was last held against the providers' own. Every notice says so."""
_SONNET, _OPUS, _HAIKU = "claude-sonnet-5-5", "claude-opus-5-5", "claude-haiku-5-5"
_GPT, _SMALL_GPT = "gpt-6.2-sol", "gpt-6-luna"
RETIREMENTS = {
    model: Retirement(date.fromisoformat(day), successor)
    for day, successor, models in (
        ("2026-01-05", _OPUS, "claude-3-opus-20240229"),
        ("2026-02-19", _HAIKU, "claude-3-5-haiku-20241022"),
        ("2026-02-19", _SONNET, "claude-3-7-sonnet-20250219"),
        ("2026-04-20", _HAIKU, "claude-3-haiku-20240307"),
        ("2026-06-15", _SONNET, "claude-sonnet-4-20250514 claude-sonnet-4-0"),
        ("2026-06-15", _OPUS, "claude-opus-4-20250514 claude-opus-4-0"),
        ("2026-08-05", _OPUS, "claude-opus-4-1-20250805"),
        ("2026-10-23", _GPT, "gpt-4 gpt-4-turbo gpt-4o-2024-05-13 o1"),
        ("2026-10-23", _SMALL_GPT, "gpt-3.5-turbo gpt-4.1-nano o3-mini o4-mini"),
        ("2026-11-30", _SONNET, "claude-sonnet-4-5-20250929 claude-sonnet-4-5"),
        ("2026-12-11", _GPT, "gpt-5 o3"),
        ("2026-12-11", _SMALL_GPT, "gpt-5-mini gpt-5-nano"),
        ("2027-01-14", _GPT, "gpt-4o gpt-4o-2024-08-06 gpt-4o-2024-11-20 gpt-4.1"),
        ("2027-01-14", _SMALL_GPT, "gpt-4o-mini gpt-4o-mini-2024-07-18 gpt-4.1-mini"),
        ("2027-01-22", _OPUS, "claude-opus-4-5-20251101 claude-opus-4-5"),
    )
    for model in models.split()
}


def find_provider(name: str) -> Provider:
    """The provider of that name. `claude` means `anthropic`."""
    spelled = name.strip().lower().replace("-", "_")
    provider = PROVIDERS.get(_ALIASES.get(spelled, spelled))
    if provider is None:
        raise SetupError(f"{name!r} is not a backend. Use one of: claude, {', '.join(PROVIDERS)}.")
    return provider


def provider_of(model: str) -> Provider | None:
    """The provider that a model's name points to, if it points to one."""
    names = (name for name, prefixes in _FAMILIES.items() if model.startswith(prefixes))
    return PROVIDERS.get(next(names, ""))


def retirement_notice(model: str, today: date | None = None) -> str | None:
    """A sentence for a model that is retired or has an end date. The SDKs do not warn of most."""
    retirement = RETIREMENTS.get(model)
    if retirement is None:
        return None
    tense = "was retired" if retirement.on <= (today or date.today()) else "will be retired"
    advice = f"Use {retirement.successor} instead (as of {REVIEWED_ON})."
    return f"{model} {tense} on {retirement.on}. {advice}"
