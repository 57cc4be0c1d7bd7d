"""Token and dollar budgets, checked before each model call."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from reliable_agent.backends.base import LLMBackend
from reliable_agent.config import AgentConfig
from reliable_agent.errors import SetupError
from reliable_agent.plain import as_text
from reliable_agent.pricing import cost_usd
from reliable_agent.result import Stop
from reliable_agent.transcript import Message, Reply, Request, Usage

_SMALLEST_REPLY = 16  # OpenAI rejects a lower limit, and little could be said within one.
_TOKENS_AROUND_A_MESSAGE = 6
_TOKEN = r"[A-Za-z][a-z]{0,3}|[!-/:-@\[-`{-~]{1,2}|\s{2,8}|\S"


@dataclass(frozen=True, slots=True)
class Allowance:
    max_tokens: int
    """For the next reply. 0 means that the call cannot be afforded."""
    stop: Stop | None = None
    """The budget that set the limit, if one did."""


class Budget:
    """What one run has spent, and how long its next reply may be."""

    def __init__(self, config: AgentConfig, backend: LLMBackend) -> None:
        self._config, self._backend = config, backend
        self._spent, self._spent_usd = Usage(), 0.0
        self._all_counted = self._all_priced = True
        self._counted_messages = self._counted_tokens = 0
        self.steps = 0

    @property
    def usage(self) -> Usage | None:
        return self._spent if self._all_counted else None

    @property
    def cost_usd(self) -> float | None:
        return self._spent_usd if self._all_counted and self._all_priced else None

    def require_price(self) -> None:
        if self._config.cost_budget_usd and self.cost_of(Usage(1000, 1000)) is None:
            raise SetupError(
                f"A cost budget needs a price, and none is known for {self._backend.model}. Set "
                "AGENT_PRICE to dollars per million input and output tokens, such as 2,10, "
                "or pass AgentConfig(price=Price(2, 10))."
            )

    def allowance(self, request: Request) -> Allowance:
        config, reading = self._config, self._input_tokens(request)
        most, stop = config.max_tokens, None
        if (left := config.token_budget - self._spent.total_tokens - reading) < most:
            limit = f"{config.token_budget:,} tokens (AGENT_TOKEN_BUDGET)"
            most, stop = left, Stop("token_budget", f"The task does not fit in {limit}.")
        if most > 0 and (left := self._affordable(reading, most)) < most:
            limit = f"${config.cost_budget_usd:g} (AGENT_COST_BUDGET)"
            most, stop = left, Stop("cost_budget", f"The task does not fit in {limit}.")
        return Allowance(0 if stop and most < _SMALLEST_REPLY else most, stop)

    def spend(self, request: Request, reply: Reply) -> None:
        # A server that does not count must not get an endless budget.
        usage = reply.usage or Usage(self._input_tokens(request), _estimate([reply.as_message()]))
        cost = self.cost_of(usage)
        self.steps += 1
        self._spent += usage
        self._spent_usd += cost or 0.0
        self._all_counted &= reply.usage is not None
        self._all_priced &= cost is not None
        self._counted_messages, self._counted_tokens = len(request.messages) + 1, usage.total_tokens

    def cost_of(self, usage: Usage | None) -> float | None:
        return cost_usd(usage, self._backend.model, self._backend.provider, self._config.price)

    def _input_tokens(self, request: Request) -> int:
        """The provider's own count of what it has seen, and an estimate of what is new."""
        if self._counted_messages:
            return self._counted_tokens + _estimate(request.messages[self._counted_messages :])
        preamble = Message("user", request.system + as_text(request.tools))
        return _estimate([preamble, *request.messages])

    def _affordable(self, reading: int, most: int) -> int:
        if self._config.cost_budget_usd is None:
            return most
        left = self._config.cost_budget_usd - self._spent_usd
        least_usd, most_usd = (self.cost_of(Usage(reading, size)) for size in (0, most))
        if least_usd is None or most_usd is None or least_usd > left:
            return 0
        return most if most_usd <= left else int(most * (left - least_usd) / (most_usd - least_usd))


def _estimate(messages: Iterable[Message]) -> int:
    """Errs high for prose and JSON: each digit and each character beyond ASCII is a token."""
    texts = (m.content + (as_text(m.tool_calls) if m.tool_calls else "") for m in messages)
    return sum(len(re.findall(_TOKEN, text)) + _TOKENS_AROUND_A_MESSAGE for text in texts)
