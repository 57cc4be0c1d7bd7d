from types import SimpleNamespace

from arena.models.settings.gate import BudgetConfig
from arena.session.budget import Budget


def ended(tokens=None, cost_usd=None, uncounted=False):
    return SimpleNamespace(finished=True, tokens=tokens, cost_usd=cost_usd, uncounted=uncounted)


def after(trials, tokens=None, cost_usd=None, /, **limits):
    budget = Budget(BudgetConfig(**limits))
    for _ in range(trials):
        budget.spend(ended(tokens, cost_usd))
    return budget


def test_with_no_limits_nothing_is_exhausted():
    assert after(50, 10**9).exhausted(100) is None


def test_trials_under_way_count_against_the_budget():
    assert after(3, trials=5).exhausted(1) is None
    assert "eval.budget.trials" in after(3, trials=5).exhausted(2)


def test_a_trial_that_would_overspend_is_not_started():
    assert after(9, 100, 0.1, tokens=1000, dollars=1).exhausted(0) is None
    assert "1,000 tokens" in after(9, 100, tokens=1000).exhausted(1)
    assert "$1 " in after(10, 100, 0.1, dollars=1).exhausted(0)


def test_trials_start_one_at_a_time_until_their_cost_is_known():
    assert after(0, tokens=10**6).exhausted(0) is None
    assert after(0, tokens=10**6).exhausted(1) is not None
    assert after(4, 100, tokens=10**6).exhausted(4) is None


def test_minutes_follow_the_clock():
    times = iter([100, 159, 160])
    budget = Budget(BudgetConfig(minutes=1), clock=lambda: next(times))

    assert budget.exhausted(0) is None
    assert "minutes" in budget.exhausted(0)


def test_a_dollar_budget_asks_for_a_price_that_is_not_known():
    assert "eval.prices" in after(1, 10, dollars=5).exhausted(0)


def test_a_budget_that_cannot_be_counted_stops_the_run():
    assert after(1, dollars=5).exhausted(0) is None
    assert "no model usage was seen" in after(3, dollars=5).exhausted(0)


def test_a_trial_whose_tokens_were_not_counted_is_charged_at_the_mean():
    for limits in {"tokens": 1000}, {"dollars": 1}:
        budget = after(1, 100, 0.1, **limits)
        for tokens in [None, 5] * 4:
            budget.spend(ended(tokens, uncounted=True))
        assert budget.exhausted(0) is None
        assert "does not cover" in budget.exhausted(1)


def test_a_budget_stops_the_run_if_no_trial_is_counted_in_full():
    budget = after(0, tokens=1000)
    for _ in range(3):
        budget.spend(ended(5, uncounted=True))

    assert "lack token counts" in budget.exhausted(0)
