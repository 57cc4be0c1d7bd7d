from arena.engine.pacing import MOST_PAUSES, Pacing
from arena.models.settings.engine import EngineSettings


class Clock:
    now = 100.0

    def __call__(self):
        return self.now


def test_a_limit_that_never_lifts_is_given_up_on_however_many_trials_meet_it():
    clock = Clock()
    pacing = Pacing(EngineSettings(concurrency=8), clock)
    for _ in range(MOST_PAUSES):
        assert all(pacing.back_off(0) for _ in range(8))
        clock.now += pacing.wait_s

    assert (pacing.concurrency, pacing.back_off(0)) == (1, False)


def test_retry_after_is_honoured_and_the_run_speeds_up_again():
    pacing = Pacing(EngineSettings(concurrency=8), Clock())
    pacing.back_off(20)
    slowed = pacing.wait_s, pacing.concurrency
    for _ in range(50):
        pacing.finished()

    assert (slowed, pacing.concurrency) == ((20, 4), 8)


def test_each_turn_counts_as_a_request():
    pacing = Pacing(EngineSettings(requests_per_minute=30), Clock())
    pacing.started(turns=3)

    assert pacing.wait_s == 6
