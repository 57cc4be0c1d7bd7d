import itertools
import math
import random

import pytest

from arena.stats import compare_rates
from arena.stats.paired import ALPHA, trials_to_clear, trials_to_confirm


def draw(rng, rates, repeats):
    return [(sum(rng.random() < rate for _ in range(repeats)), repeats) for rate in rates]


def test_a_clear_fall_is_worse_and_its_mirror_is_better():
    good, bad = [(5, 5)] * 20, [(5, 5)] * 8 + [(3, 5)] * 12

    assert compare_rates(good, bad).verdict == "worse"
    assert compare_rates(good, bad).difference == pytest.approx(-0.24)
    assert compare_rates(bad, good).verdict == "better"


def test_one_task_that_breaks_entirely_is_worse():
    assert compare_rates([(5, 5)] * 20, [(5, 5)] * 19 + [(0, 5)]).verdict == "worse"


def test_one_more_failure_is_not_worse():
    assert compare_rates([(5, 5)] * 20, [(5, 5)] * 19 + [(4, 5)]).verdict == "no_worse"


def test_too_few_trials_are_inconclusive_even_when_all_pass():
    assert compare_rates([(3, 3)] * 3, [(3, 3)] * 3).verdict == "inconclusive"
    assert compare_rates([], []).verdict == "inconclusive"


def test_hard_tasks_do_not_blur_a_paired_comparison():
    counts = [(5, 5)] * 10 + [(0, 5)] * 10

    assert compare_rates(counts, counts).verdict == "no_worse"


def test_more_trials_on_the_hard_task_are_not_a_regression():
    assert compare_rates([(50, 50), (0, 5)], [(5, 5), (0, 50)]).difference == 0


def test_a_tighter_margin_needs_more_evidence():
    counts = [(5, 5)] * 20

    assert compare_rates(counts, counts, margin=0.02).verdict == "inconclusive"


def test_the_p_value_is_the_share_of_deals_that_are_as_bad():
    old, new = [(3, 3), (2, 4), (1, 2)], [(1, 3), (1, 2), (0, 3)]
    deals = [
        [sum(hand) for hand in itertools.combinations([1] * (a + b) + [0] * (m + n - a - b), n)]
        for (a, m), (b, n) in zip(old, new, strict=True)
    ]
    as_bad = sum(sum(deal) <= 2 for deal in itertools.product(*deals))

    assert compare_rates(old, new).p_worse == pytest.approx(as_bad / math.prod(map(len, deals)))


def test_the_normal_curve_agrees_with_the_exact_sum_where_it_takes_over():
    old, new = [(3, 5)] * 85, [(3, 5)] * 55 + [(2, 5)] * 30
    nudged = [(3 + 1e-6, 5), *new[1:]]

    assert compare_rates(old, nudged).p_worse == pytest.approx(
        compare_rates(old, new).p_worse, rel=0.02
    )


def test_an_unchanged_agent_is_seldom_called_worse():
    rng = random.Random(2)
    verdicts = []
    for _ in range(400):
        rates = [rng.betavariate(2, 1) for _ in range(15)]
        verdicts.append(compare_rates(draw(rng, rates, 4), draw(rng, rates, 4)).verdict)

    assert verdicts.count("worse") / 400 <= 0.04


def test_runs_of_different_lengths_are_refused():
    with pytest.raises(ValueError, match="2 tasks and the candidate 1"):
        compare_rates([(1, 1), (1, 1)], [(1, 1)])


@pytest.mark.parametrize("rate", [0.95, 0.7])
def test_the_advised_number_of_trials_clears_an_unchanged_agent_most_times(rate):
    rng = random.Random(0)

    def counts(repeats):
        return [(sum(rng.random() < rate for _ in range(repeats)), repeats) for _ in range(10)]

    repeats = math.ceil(trials_to_clear(counts(200), counts(200), 0.1) / 10)
    verdicts = [compare_rates(counts(repeats), counts(repeats)).verdict for _ in range(100)]

    assert 65 <= verdicts.count("no_worse") <= 92


@pytest.mark.parametrize(("before", "after"), [(1.0, 0.4), (0.95, 0.75)])
def test_the_advised_number_of_trials_confirms_a_fall_most_times(before, after):
    rng = random.Random(0)

    def counts(rate, repeats):
        return [(sum(rng.random() < rate for _ in range(repeats)), repeats) for _ in range(5)]

    def confirmed(repeats):
        runs = [compare_rates(counts(before, repeats), counts(after, repeats)) for _ in range(100)]
        return [run.verdict for run in runs].count("worse")

    repeats = math.ceil(trials_to_confirm(counts(before, 400), counts(after, 400), ALPHA) / 5)

    assert confirmed(repeats // 2) < 70 <= confirmed(repeats)
