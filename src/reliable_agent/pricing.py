"""What a model call costs. An unknown price is None, never zero."""

from __future__ import annotations

import math
from dataclasses import asdict, astuple, dataclass

from reliable_agent.errors import SetupError
from reliable_agent.transcript import Usage


@dataclass(frozen=True, slots=True)
class Price:
    """US dollars per million tokens. Cached tokens count as ordinary input."""

    input_per_million: float
    output_per_million: float

    def __post_init__(self) -> None:
        if not all(0 <= rate < math.inf for rate in astuple(self)):
            raise SetupError(f"{self} is not a price. Both rates must be 0 or more.")


def cost_usd(
    usage: Usage | None, model: str, provider: str | None = None, price: Price | None = None
) -> float | None:
    """The cost at `price`, or else at the list price that genai-prices bundles."""
    if usage is None:
        return None
    if price is not None:
        spent_in = usage.input_tokens * price.input_per_million
        return (spent_in + usage.output_tokens * price.output_per_million) / 1e6
    if provider == "fake":
        return 0.0
    if provider == "openai_compatible":  # A model's name says nothing of what its host charges.
        return None
    try:
        import genai_prices

        priced = genai_prices.calc_price(
            genai_prices.Usage(**asdict(usage)), model, provider_id=provider
        )
    except (ImportError, LookupError, ValueError):
        return None
    # Some models are listed with no prices, which adds up to zero.
    return float(priced.total_price) if priced.total_price or not usage.total_tokens else None
