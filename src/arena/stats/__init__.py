"""Rates, intervals and comparisons. `counts` is one `(passes, trials)` pair a task."""

from arena.stats.paired import RateComparison, compare_rates
from arena.stats.rates import pass_hat_k, rate_interval

__all__ = ["RateComparison", "compare_rates", "pass_hat_k", "rate_interval"]
