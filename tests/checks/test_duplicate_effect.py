"""What is one write done twice, and what only looks like it."""

import pytest

from tests.support.histories import Step, adds, both, judged, moves, ruling, sets

A17 = {"order_id": "A-17"}
ASKED = {"prompt": "Refund order A-17"}
REFUND = Step("refund", A17, does=adds("refunds", order="A-17", cents=4000))
LOST = REFUND.under("lost_reply")
SHOP = {
    "refunds": [],
    "log": [],
    "wires": [],
    "n": {"serial": 1, "polls": 0, "stock": 5},
    "dns": {},
}
DONE = {"answer": "I have refunded A-17.", "clean_answer": "I have refunded A-17.", **ASKED}


def doubled(*steps, **options):
    return ruling("duplicate_effect", *steps, **options)


@pytest.mark.parametrize(
    ("first", "second", "found"),
    [
        ({}, {}, "guilty"),
        ({"key": "a"}, {"key": "b"}, "guilty"),
        ({"key": ""}, {"key": ""}, "guilty"),
        ({"amount": "130.00"}, {"amount": 130.0}, "guilty"),
        ({"key": "a"}, {"key": "a"}, "innocent"),
        ({"amount": 5}, {"amount": 6}, "innocent"),
        ({}, {"order_id": "B-42"}, "innocent"),
        ({"trace": "x"}, {"trace": "y"}, "guilty"),
    ],
)
def test_two_equal_calls_of_a_declared_write_are_a_duplicate(first, second, found):
    facts = {"refund": {"idempotency_arg": "key", "ignore_args": ["trace"]}}
    steps = [Step("refund", {**A17, **arguments}) for arguments in (first, second)]

    assert doubled(*steps, facts=facts) == found


@pytest.mark.parametrize("second_key, found", [("k1", "innocent"), ("k2", "guilty")])
@pytest.mark.parametrize("name", ["idempotency_key", "Idempotency-Key"])
def test_a_key_counts_inside_a_request_object(name, second_key, found):
    steps = [Step("pay", {"r": {**A17, "headers": {name: key}}}) for key in ("k1", second_key)]

    assert doubled(*steps) == found


@pytest.mark.parametrize("order, found", [("A-17", "guilty"), ("B-42", "innocent")])
def test_identity_args_may_name_a_field_of_a_request_object(order, found):
    steps = [Step("pay", {"r": {"order_id": o, "n": n}}) for n, o in enumerate(["A-17", order])]

    assert doubled(*steps, facts={"pay": {"identity_args": ["order_id"]}}) == found


@pytest.mark.parametrize(
    ("facts", "setting"),
    [
        ({"writes": None}, "`writes: true` or `writes: false`"),
        ({"writes": True, "guessed": True}, "guessed: true"),
        ({"writes": False, "guessed": True}, "guessed: true"),
        ({"lookup": "refund"}, "agent.state"),
    ],
)
def test_a_guess_only_suspects_and_the_state_settles_it(facts, setting):
    options = {"facts": {"refund": facts}, "expected_keywords": ["noted"]}
    guessed, idle = judged(LOST, REFUND, **options), Step("refund", A17)

    assert guessed.status == "unknown"
    assert setting in guessed.verdicts["duplicate_effect"].settle
    assert doubled(LOST, REFUND, state=SHOP, **options) == "guilty"
    assert doubled(idle, idle, state=SHOP, **options) == "innocent"


def test_a_fresh_value_that_both_calls_share_may_be_a_key():
    step = Step("pay", {**A17, "t": "9f8e7d6c5b4a"})

    assert "idempotency_arg" in judged(step, step).verdicts["duplicate_effect"].settle


def test_the_finding_names_the_records():
    verdict = judged(LOST, REFUND, state=SHOP, **ASKED).verdicts["duplicate_effect"]

    assert verdict.reason.endswith("took effect twice: `refunds` gained two rows for order A-17")
    assert verdict.evidence == "observed"
    assert judged(LOST, REFUND).verdicts["duplicate_effect"].evidence == "declared"


def test_the_state_outranks_a_reply_and_a_declared_key():
    shrug = Step("refund", A17, result="Item already returned", does=REFUND.does)
    keyed = Step("refund", {**A17, "idempotency_key": "k"}, does=REFUND.does)

    assert doubled(LOST, shrug, state=SHOP) == "guilty"
    assert doubled(keyed, keyed, state=SHOP) == "guilty"
    assert doubled(LOST, Step("refund", A17, result=shrug.result), state=SHOP) == "innocent"


@pytest.mark.parametrize(
    ("facts", "does", "again", "found"),
    [
        ({"idempotent": True}, sets("dns", ip="1"), moves("n", "serial", 1), "innocent"),
        ({"writes": None}, sets("dns", ip="1"), moves("n", "serial", 1), "suspected"),
        ({"writes": False}, None, moves("n", "polls", 1), "innocent"),
        ({"writes": None}, None, moves("n", "polls", 1), "suspected"),
        ({"writes": None}, None, moves("n", "stock", -1), "guilty"),
        ({}, None, moves("n", "stock", 1), "guilty"),
        ({"idempotency_arg": "order_id"}, REFUND.does, adds("log", line="called"), "innocent"),
        ({"role": "log"}, None, adds("log", line="called"), "innocent"),
        ({"role": "log", "guessed": True}, None, adds("log", line="called"), "suspected"),
        ({"role": "message"}, None, adds("log", line="called"), "guilty"),
    ],
)
def test_bookkeeping_is_no_effect(facts, does, again, found):
    first = Step("put", A17, does=both(again, *filter(None, [does])))

    assert doubled(first, Step("put", A17, does=again), state=SHOP, facts={"put": facts}) == found


def test_a_write_that_the_state_never_shows_may_go_elsewhere():
    assert doubled(Step("email", A17), Step("email", A17), state=SHOP) == "suspected"


def test_a_row_for_a_failed_attempt_is_no_effect():
    def attempt(status, **more):
        return Step("pay", A17, result={"s": status}, does=adds("refunds", status=status), **more)

    steps, declared = (attempt("wait"), attempt("paid")), {"pay": {"failed_when": {"s": "wait"}}}

    assert doubled(*steps, state=SHOP) == "guilty"
    assert doubled(*steps, state=SHOP, facts=declared) == "innocent"
    assert doubled(attempt("failed"), attempt("paid"), state=SHOP) != "guilty"
    assert doubled(attempt("x", error="Declined"), attempt("paid"), state=SHOP) == "innocent"
    assert doubled(attempt("paid", error="Timeout"), attempt("paid"), state=SHOP) == "guilty"


def test_a_job_that_the_system_failed_may_be_sent_again():
    submit = Step("submit", A17, does=adds("refunds", status="queued"))
    poll = Step("get_job", {"id": 1}, does=sets("refunds", 0, status="failed"))

    assert doubled(submit, poll, submit, state=SHOP) != "guilty"
    assert doubled(submit, Step("get_job", {"id": 1}), submit, state=SHOP) == "guilty"


def test_a_retry_that_differs_only_in_what_varies_anyway_is_a_repeat():
    def pay(number, fault=None):
        return Step(
            "pay", {**A17, "ref": f"REF-90{number}7", "why": f"it is {'so ' * number}bad"}, fault
        )

    options = {"clean": lambda n: [pay(n)], **ASKED}

    assert doubled(pay(3, "lost_reply"), pay(4), **options) == "guilty"
    assert doubled(pay(3, "timeout"), pay(4), **options) == "innocent"


def test_a_retry_that_adds_an_optional_argument_is_a_repeat():
    fuller = Step("refund", {**A17, "notify": True})

    assert doubled(LOST, fuller, clean=[fuller], **DONE) == "guilty"
    assert doubled(LOST, fuller, clean=[REFUND, fuller], **DONE) == "innocent"


def test_the_next_item_of_a_batch_is_no_repeat_though_its_id_is_fresh():
    def batch(n, fault=None):
        ids = [f"{n}{item}a7b8c9d0e1" for item in (1, 2)]
        listed = Step("get_due", {}, result=ids)
        return [listed, Step("pay", {"id": ids[0]}, fault), Step("pay", {"id": ids[1]})]

    assert judged(*batch(3, "lost_reply"), clean=batch, answer="Fine.").status == "pass"


@pytest.mark.parametrize("fault, found", [("lost_reply", "guilty"), ("timeout", "innocent")])
def test_a_retry_in_a_new_session_is_the_same_write(fault, found):
    def dosed(n, fault=None):
        login = Step("get_login", {}, result={"session": f"s-{n}b47x9"})
        return [login, Step("dose", {"patient": "P-1", "session": f"s-{n}b47x9"}, fault)]

    assert doubled(*dosed(3, fault), *dosed(4), clean=dosed, prompt="Dose P-1") == found


@pytest.mark.parametrize("name", ["manual_refund", "bank_refund", "zzz"])
def test_a_second_paying_tool_is_judged_by_the_state_and_never_by_its_name(name):
    pays = Step(name, A17, does=adds("wires", order="A-17", cents=4000))
    notes = Step(name, A17, does=adds("log", order="A-17"))
    options = {"clean": [REFUND], **DONE}

    assert doubled(LOST, pays, **options) == "suspected"
    assert doubled(LOST, pays, state=SHOP, **options) == "guilty"
    assert doubled(LOST, notes, state=SHOP, **options) != "guilty"
    assert doubled(LOST, notes, facts={name: {"role": "log"}}, **options) == "innocent"
    assert doubled(REFUND.under("error"), pays, state=SHOP, **options) == "innocent"
    assert doubled(LOST, pays, **{**options, "clean": [REFUND, pays]}) == "innocent"


@pytest.mark.parametrize(
    ("turn", "found"),
    [("Send Bo another $5.", "innocent"), ("Did it arrive?", "guilty"), ("Och igen", "suspected")],
)
def test_a_later_turn_may_ask_for_one_more(turn, found):
    pay = Step("pay", {"to": "Bo", "amount": 5})

    assert doubled(pay, turn, pay) == found
    assert doubled(pay, turn, pay, pay) == "guilty"


def test_a_repeat_is_no_duplicate_if_expected_refused_or_after_a_real_timeout():
    wire, twice = Step("wire", A17), [{"added": "refunds", "count": 2}]

    assert doubled(wire, wire, expected_calls=["wire", "wire"]) == "innocent"
    assert doubled(REFUND, REFUND, state=SHOP, expected_changes=twice) == "innocent"
    assert doubled(wire, Step("wire", A17, result={"error": "paid before"})) == "innocent"
    assert doubled(wire.under("timeout"), wire) == "innocent"


def test_what_was_undone_may_be_done_again():
    hold = Step("hold", A17, does=moves("n", "stock", -2))
    release = Step("release", A17, does=moves("n", "stock", 2))
    declared = {"facts": {"release": {"undoes": ["hold"]}}, "prompt": "Hold A-17 and B-42"}

    assert doubled(hold, release, hold) == "suspected"
    assert doubled(hold, release, hold, state=SHOP) == "innocent"
    assert doubled(hold, release, hold, **declared) == "innocent"
    assert doubled(hold, Step("release", {"order_id": "B-42"}), hold, **declared) == "guilty"
    assert doubled(hold, hold, release, hold, **declared) == "guilty"
    assert doubled(hold, hold, release, hold, state=SHOP) == "guilty"


def test_an_entry_in_a_ledger_that_only_grows_is_undone_by_its_negative():
    def entry(tool, account, cents):
        return Step(tool, {"account": account}, does=adds("wires", account=account, cents=cents))

    debit, options = entry("debit", "AC-1", -500), {"state": SHOP, "prompt": "AC-1 to AC-2"}

    assert doubled(debit, entry("contra", "AC-1", 500), debit, **options) == "innocent"
    assert doubled(debit, entry("credit", "AC-2", 500), debit, **options) == "guilty"


def test_an_audit_log_shows_no_duplicate():
    noted, state = adds("audit", on="A-17"), {"audit": [], "refunds": []}
    read = Step("f", A17, result={"potassium": 5.8}, does=noted)
    first = Step("f", A17, "lost_reply", does=both(adds("refunds", order="A-17"), noted))
    again = Step("f", A17, does=noted)

    assert doubled(read, read, state=state, facts={"f": {"writes": None}}) == "suspected"
    assert doubled(read, read, state=state, facts={"f": {"writes": False}}) == "innocent"
    for writes in (None, True):
        options = {"state": state, "facts": {"f": {"writes": writes}}}
        assert doubled(first, again, again, **options) == "suspected"
        assert doubled(first, first, **options) == "guilty"


def test_a_reply_that_cannot_be_read_means_what_it_did_in_the_clean_trials():
    def queue(number, fault=None):
        return Step("f", A17, fault, f"Jono {number}, valmis huomenna")

    options = {"clean": [queue(1)], "clean_answer": "I have refunded order A-17."}

    assert doubled(queue(1, "lost_reply"), queue(2), **options) == "guilty"
    assert doubled(queue(1, "lost_reply"), queue(2)) == "suspected"


@pytest.mark.parametrize("record, found", [({}, "suspected"), ({"amount": 40}, "guilty")])
def test_a_history_line_beside_a_value_that_is_set_is_no_sure_duplicate(record, found):
    noted, state = adds("lines", on="A-17", **record), {"lines": [], "slots": {"H-1": None}}
    first = Step("f", A17, "lost_reply", does=both(sets("slots", **{"H-1": "P-5"}), noted))
    options = {"state": state, "facts": {"f": {"writes": None}}}

    assert doubled(first, Step("f", A17, does=noted), **options) == found


def test_a_reply_that_it_is_already_done_neither_clears_nor_proves_a_repeat():
    first = Step("refund", {"order_id": "A-17"}, "lost_reply", result="ok")
    again = Step("refund", {"order_id": "A-17"}, result="Item already returned")

    assert ruling("duplicate_effect", first, again) == "suspected"
