"""The tokens of a model call, and what they cost."""

from __future__ import annotations

from typing import Any

from arena.models.settings.config import ArenaConfig
from arena.models.trials.events import ModelCalled
from reliable_agent.pricing import Price, cost_usd
from reliable_agent.transcript import Usage


def model_called(config: ArenaConfig, model: str, usage: Usage | None) -> ModelCalled:
    if usage is None:
        return ModelCalled(model)
    cost = cost_of(config, model, usage)
    return ModelCalled(model, usage.input_tokens, usage.output_tokens, cost)


def cost_of(config: ArenaConfig, model: str, usage: Usage | None) -> float | None:
    """At the price in `eval.prices`, or else at the list price. None if there is neither."""
    prices = config.eval.prices
    # A provider answers with a dated name, such as "gpt-4o-2024-08-06" for "gpt-4o".
    undated = model.rstrip("0123456789-")
    names = (n for n in prices if model.startswith(f"{n}-20") and n.startswith(undated))
    stated = prices.get(model) or prices.get(next(names, ""))
    hosted_elsewhere = config.agent.provider == "openai_compatible"
    price = Price(stated.input, stated.output) if stated else None
    return cost_usd(usage, model, config.agent.provider if hosted_elsewhere else None, price)


def usage_in(reply: Any) -> Usage | None:
    """The usage in a reply of Chat Completions, Responses or Anthropic's Messages."""
    counts = reply.get("usage") if isinstance(reply, dict) else None
    if not isinstance(counts, dict):
        return None
    given = counts.get("input_tokens", counts.get("prompt_tokens"))
    made = counts.get("output_tokens", counts.get("completion_tokens"))
    if not (isinstance(given, int) and isinstance(made, int)):
        return None
    if cache := counts.get("input_tokens_details") or counts.get("prompt_tokens_details"):
        read, written = cache.get("cached_tokens"), cache.get("cache_write_tokens")
        return Usage(given, made, read or 0, written or 0)
    # Anthropic counts cached tokens on top of the input.
    read = counts.get("cache_read_input_tokens") or 0
    written = counts.get("cache_creation_input_tokens") or 0
    return Usage(given + read + written, made, read, written)
