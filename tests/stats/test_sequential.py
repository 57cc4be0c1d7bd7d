import random

from arena.stats.advice import advise
from arena.stats.sequential import SequentialTest

PLAN = list(range(20)) * 10


def stops_after(test, outcomes):
    return next((n + 1 for n, (at, ok) in enumerate(outcomes) if test.record(at, ok)), None)


def test_a_broken_agent_is_stopped_at_the_first_look():
    test = SequentialTest(dict.fromkeys(range(20), (5, 5)), PLAN)

    assert stops_after(test, [(at, False) for at in range(200)]) == 20
    assert test.worse.high < -0.5


def test_failures_that_end_sooner_than_passes_do_not_stop_an_unchanged_agent():
    test = SequentialTest(dict.fromkeys(range(20), (4, 5)), PLAN)
    outcomes = [(at, (at // 20 + at) % 5 > 0) for at in range(200)]

    assert stops_after(test, sorted(outcomes, key=lambda outcome: outcome[1])) is None


def test_unknown_outcomes_and_new_cases_are_not_evidence():
    test = SequentialTest(dict.fromkeys(range(10), (5, 5)), PLAN)
    outcomes = [(at, None if case < 10 else False) for at, case in enumerate(PLAN)]

    assert stops_after(test, outcomes) is None


def test_repeated_looks_seldom_stop_an_unchanged_agent():
    rng = random.Random(3)
    stopped = 0
    for _ in range(200):
        baseline = {task: (sum(rng.random() < 0.7 for _ in range(5)), 5) for task in range(20)}
        outcomes = [(at, rng.random() < 0.7) for at in range(200)]
        stopped += stops_after(SequentialTest(baseline, PLAN), outcomes) is not None

    assert stopped / 200 <= 0.025


def test_tasks_that_never_vary_call_for_more_tasks():
    advice = advise([(4, 4)] * 15 + [(0, 4)] * 5)

    assert advice.more == "tasks"
    assert advice.with_twice_the_repeats == advice.width > advice.with_twice_the_tasks


def test_like_tasks_with_few_repeats_call_for_more_repeats():
    assert advise([(1, 2)] * 30 + [(2, 2)] * 20 + [(0, 2)] * 10).more == "repeats"
    assert advise([]) is None
