import pytest

from arena.stats.stability import agreement, variation


def test_agreement_is_the_share_of_equal_pairs_within_a_task():
    assert agreement([["a", "a", "a", "b"], ["c", "c"], ["alone"]]) == (3 / 6 + 1) / 2


def test_variation_ignores_differences_between_tasks():
    assert variation([[5, 5], [500, 500], [0, 0]]) == 0
    assert variation([[90, 100, 110]]) == pytest.approx(0.1)


def test_single_trials_have_no_stability():
    assert agreement([["a"]]) is None
    assert variation([[1.0]]) is None
