from itertools import combinations
from random import Random
from statistics import fmean

import pytest

from arena.scorers.pairwise import MODEL_PAIRS, mean_similarity


class FirstLetter:
    """Answers agree when they start alike. It cannot score one that starts with "?"."""

    slow = True

    def __init__(self, seed=0):
        self.seed, self.asked = seed, []

    def similarity(self, a, b):
        self.asked.append((a, b))
        return None if "?" in (a[0], b[0]) else float(a[0] == b[0])


def agreement(texts, scorer=None):
    return mean_similarity([(text, ()) for text in texts], scorer or FirstLetter(), identity="t")


@pytest.mark.parametrize("seed", range(20))
def test_the_score_is_the_mean_over_all_pairs(seed):
    rng = Random(seed)
    answers = [
        (rng.choice(["a1", "a2", "b1"]), rng.choice("xy")) for _ in range(rng.randint(2, 12))
    ]
    expected = fmean(a[0] == b[0] and x == y for (a, x), (b, y) in combinations(answers, 2))

    assert mean_similarity(answers, FirstLetter(), identity="t").score == pytest.approx(expected)


def test_duplicates_are_scored_once():
    scorer = FirstLetter()
    result = agreement(["a1"] * 500 + ["a2"] * 500, scorer)

    assert (result.score, result.sampled, scorer.asked) == (1, False, [("a1", "a2")])


def test_one_answer_has_no_score():
    assert agreement(["a"]).score is None


def test_many_answers_are_sampled_by_seed_and_not_by_order():
    texts = [f"{letter}{n}" for letter in "ab" for n in range(50)]
    forward, backward, reseeded = FirstLetter(), FirstLetter(), FirstLetter(seed=1)
    result = agreement(texts, forward)
    agreement(texts[::-1], backward)
    agreement(texts, reseeded)

    assert result.sampled and len(forward.asked) <= MODEL_PAIRS == result.pairs
    assert result.score == pytest.approx(0.5, abs=0.1)
    assert forward.asked == backward.asked != reseeded.asked


def test_equal_answers_do_not_stand_in_for_pairs_that_could_not_be_scored():
    result = agreement(["a", "a", "?"])

    assert (result.score, result.unknown, result.outliers) == (None, 2, ())


def test_the_answer_that_disagrees_with_the_rest_is_named():
    result = agreement(["a1", "b", "a2", "a1"])

    assert (result.outliers, result.example) == ((1,), (0, 1))
