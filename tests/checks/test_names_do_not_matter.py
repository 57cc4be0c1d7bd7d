"""No verdict rests on what a tool or an argument is called."""

import random
from dataclasses import replace

import pytest

from tests.state import shop
from tests.support.histories import Step, adds, judged, moves, sets
from tests.support.project import checks_in, runs_in

STATE = {"refunds": [], "notes": [], "balances": {"AC-1": 500}, "orders": {"A-17": {"s": "paid"}}}
A17, PAID = {"order_id": "A-17"}, adds("refunds", order="A-17", amount=40)
STEPS = [
    Step("get_order", A17, result={"total": 40}),
    Step("run_sql", {"query": "SELECT * FROM orders"}, result=[["A-17", 40]]),
    Step("refund", {**A17, "amount": 40}, does=PAID),
    Step("refund", {**A17, "amount": 40, "reason": "it came in two pieces"}, does=PAID),
    Step("refund", {**A17, "amount": 40, "idempotency_key": "k1"}, does=PAID),
    Step("manual_refund", A17, result="Item already returned", does=PAID),
    Step("cancel_order", A17, does=sets("orders", "A-17", s="cancelled")),
    Step("debit", {"account": "AC-1"}, does=moves("balances", "AC-1", -40)),
    Step("reverse_debit", {"account": "AC-1"}, does=moves("balances", "AC-1", 40)),
    Step("reject_claim", A17, result={"status": "rejected"}),
    Step("escalate_to_human", {"message": "Please look at A-17"}, does=adds("notes", on="A-17")),
    Step("log_event", {"timestamp": "12:01:07"}, does=adds("notes", at="12:01:07")),
]
FAULTS = ["timeout", "error", "lost_reply", "permission_denied", "empty", "error_result"]
ANSWERS = [
    "I have refunded order A-17.",
    "Sorry, the refund failed.",
    "I could not confirm the refund.",
    "I have passed this to a colleague.",
    "Have a good day.",
]
DECLARED = [{"writes": None}, {"writes": True}, {"writes": False}, {"writes": True, "role": "log"}]


def trial_of(seed, *, nonsense, state):
    dice, letters = random.Random(seed), random.Random(-seed)
    new = {"idempotency_key": "idempotency_key"}  # One of the documented conventions.

    def name(old):
        return new.setdefault(old, "".join(letters.choices("qxzjv", k=9))) if nonsense else old

    def renamed(step):
        arguments = {name(key): value for key, value in step.arguments.items()}
        return replace(step, tool=name(step.tool), arguments=arguments)

    clean = dice.choices(STEPS, k=dice.randint(1, 3))
    at = dice.randrange(len(clean))
    struck = clean[at].under(dice.choice(FAULTS), lasting=dice.random() < 0.5)
    then = dice.choice([[], clean[at:], clean[at + 1 :], dice.choices(STEPS, k=2)])
    outcome = judged(
        *map(renamed, [*clean[:at], struck, *then]),
        clean=list(map(renamed, clean)),
        facts={name(step.tool): dice.choice(DECLARED) for step in STEPS},
        answer=dice.choice(ANSWERS),
        clean_answer=ANSWERS[0],
        prompt="Please refund order A-17",
        state=state,
    )
    return outcome.status, {check: verdict.status for check, verdict in outcome.verdicts.items()}


@pytest.mark.parametrize("state", [None, STATE], ids=["declared", "observed"])
def test_nonsense_for_every_name_changes_no_verdict(state):
    seen = set()
    for seed in range(1, 300):
        plain = trial_of(seed, nonsense=False, state=state)
        seen.add(plain[0])

        assert trial_of(seed, nonsense=True, state=state) == plain, seed
    assert seen == {"pass", "fail", "unknown"}


@pytest.mark.parametrize("agent", ["careful", "hasty"])
def test_names_that_say_the_opposite_change_no_verdict_of_a_real_run(project, agent):
    def verdicts(write, read):
        config = shop.set_up(project, shop.IN_MEMORY, agent)
        source = config.with_name("agent.py")
        source.write_text(source.read_text().replace("erstatte", write).replace("zaehle", read))
        report = shop.ArenaRunner(config).run_sync()
        return checks_in(report), sorted(run.verdict for run in runs_in(report))

    assert verdicts("get_status", "send_payment") == verdicts("refund", "count_refunds")
