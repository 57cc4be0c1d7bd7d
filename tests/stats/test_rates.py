import itertools
import random

import pytest

from arena.stats import pass_hat_k, rate_interval


def width(counts):
    low, high = rate_interval(counts)
    return high - low


@pytest.mark.parametrize("k", [1, 2, 3, 4, 5])
def test_pass_hat_k_is_the_share_of_k_trial_subsets_that_all_pass(k):
    counts = [(0, 5), (3, 5), (5, 6), (7, 7)]
    shares = []
    for passes, trials in counts:
        subsets = list(itertools.combinations([True] * passes + [False] * (trials - passes), k))
        shares.append(sum(map(all, subsets)) / len(subsets))

    assert pass_hat_k(counts, k) == pytest.approx(sum(shares) / len(shares))


def test_pass_hat_k_has_no_value_above_the_fewest_trials_of_a_task():
    assert pass_hat_k([(4, 4), (2, 2)], 3) is None
    assert pass_hat_k([], 1) is None


def test_a_task_with_no_trials_changes_nothing():
    assert pass_hat_k([(2, 4), (0, 0)], 2) == pass_hat_k([(2, 4)], 2)
    assert rate_interval([(2, 4), (0, 0)]) == rate_interval([(2, 4)])


@pytest.mark.parametrize("pair", [(5, 4), (-1, 4), (1, 2.5), (float("nan"), 3)])
def test_an_impossible_count_is_named(pair):
    with pytest.raises(ValueError, match=r"counts\[1\]"):
        rate_interval([(1, 1), pair])


def test_k_must_be_at_least_one():
    with pytest.raises(ValueError, match="k of 1 or more"):
        pass_hat_k([(1, 1)], 0)


def test_no_trials_say_nothing():
    assert rate_interval([]) == (0.0, 1.0)


def test_one_trial_a_task_gives_wilsons_interval():
    assert rate_interval([(1, 1)] * 81 + [(0, 1)] * 182) == pytest.approx(
        (0.2553, 0.3662), abs=1e-4
    )


def test_five_perfect_tasks_do_not_prove_perfection():
    low, high = rate_interval([(10, 10)] * 5)

    assert low < 0.6
    assert high == 1.0


def test_repeats_of_tasks_that_never_vary_add_nothing():
    once, often = [(1, 1)] * 8 + [(0, 1)] * 4, [(9, 9)] * 8 + [(0, 9)] * 4

    assert rate_interval(often) == pytest.approx(rate_interval(once))


def test_like_tasks_give_a_narrower_interval_than_unlike_ones():
    assert width([(4, 5)] * 30) < 0.7 * width([(5, 5)] * 24 + [(0, 5)] * 6)


def test_the_interval_holds_the_rate_also_for_sums_of_scores():
    rng = random.Random(1)
    for _ in range(500):
        sizes = [rng.randint(1, 9) for _ in range(rng.randint(1, 12))]
        counts = [(rng.choice([0, n, rng.randint(0, n), rng.uniform(0, n)]), n) for n in sizes]
        low, high = rate_interval(counts)

        assert 0 <= low <= sum(passes for passes, _ in counts) / sum(sizes) <= high <= 1
        assert low < high
