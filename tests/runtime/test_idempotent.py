import asyncio
import random
import threading
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

import pytest
from pydantic import SecretStr

from reliable_agent.errors import OutcomeUnknown, SetupError, ToolError
from reliable_agent.guards import conversation, idempotent, retry
from reliable_agent.ledger import isolated


class Bank:
    """Pays whenever it is asked, unless it has seen the key. Each call meets the next fault."""

    def __init__(self, *faults):
        self.faults, self.paid, self.keys = list(faults), [], set()

    def pay(self, order_id, amount=40, reason=""):
        return self.keyed(order_id)

    def keyed(self, order_id, reason="", idempotency_key=None):
        fault = self.faults.pop(0) if self.faults else None
        if fault in ("timeout", "refused"):
            raise TimeoutError() if fault == "timeout" else ConnectionRefusedError()
        if idempotency_key is None or idempotency_key not in self.keys:
            self.keys.add(idempotency_key)
            self.paid.append(order_id)
        if fault == "lost":
            raise TimeoutError
        return {"empty": {}, "caught": {"error": "timed out"}}.get(fault, {"paid": order_id})

    def find(self, order_id):
        return {"paid": order_id} if order_id in self.paid else None


def guard(bank, way):
    if way == "key":
        return idempotent(bank.keyed)
    return idempotent(bank.pay, lookup=bank.find if way == "lookup" else None)


@pytest.mark.parametrize("way", ["key", "lookup"])
@pytest.mark.parametrize("fault", ["lost", "timeout", "refused", "empty", "caught"])
def test_with_a_key_or_a_lookup_a_second_try_ends_with_one_payment(way, fault):
    bank = Bank(fault)
    pay = guard(bank, way)
    with suppress(OSError):
        pay("A-17", reason="broken")

    assert pay(order_id="A-17", reason="it arrived broken") == {"paid": "A-17"}
    assert bank.paid == ["A-17"]


def test_with_neither_a_write_in_doubt_is_not_repeated():
    bank = Bank("lost")

    with pytest.raises(OutcomeUnknown, match="may have taken effect"):
        retry(idempotent(bank.pay), on=TimeoutError, wait_initial_seconds=0)("A-17")
    assert bank.paid == ["A-17"]


@pytest.mark.parametrize("way", ["key", "lookup", "neither"])
def test_no_run_of_faults_makes_it_pay_twice_or_claim_an_unmade_payment(way):
    rng = random.Random(0)
    for _ in range(300):
        bank = Bank(*rng.choices(["lost", "timeout", "refused", "empty", "caught", None], k=4))
        pay = guard(bank, way)
        with conversation("c"):
            for _ in range(5):
                with suppress(OSError):
                    assert "paid" not in pay("A-17") or bank.paid
        assert len(bank.paid) == 1 or (way == "neither" and not bank.paid)


def test_a_key_that_the_model_mints_anew_is_replaced_by_the_first():
    bank = Bank("lost")
    pay = idempotent(bank.keyed)
    with pytest.raises(TimeoutError):
        pay("A-17", idempotency_key="one")
    pay("A-17", idempotency_key="two")

    assert (bank.paid, bank.keys) == (["A-17"], {"one"})


@pytest.mark.parametrize("way", ["key", "lookup", "neither"])
@pytest.mark.parametrize("scope", [conversation, lambda _: isolated()])
def test_a_repeat_in_another_conversation_is_made(way, scope):
    bank = Bank("lost")
    pay = guard(bank, way)
    for name in "abc":
        with scope(name), suppress(TimeoutError):
            pay("A-17")

    assert len(bank.paid) == 3


def test_a_later_turn_may_repeat_a_finished_write_but_not_one_in_doubt():
    bank = Bank(None, "lost")
    pay = idempotent(bank.pay)
    for _ in range(3):
        with conversation("c"), suppress(TimeoutError):
            pay("A-17")

    assert len(bank.paid) == 2


def test_other_arguments_are_another_write_and_an_equal_amount_is_not():
    bank = Bank()
    pay = idempotent(bank.pay)
    for arguments in [
        ("A-17", 40),
        ("A-17", 40.0),
        ("A-17", Decimal("40.00")),
        ("A-17",),
        ("A-17", 41),
        ("B-42", 40),
    ]:
        pay(*arguments)

    assert bank.paid == ["A-17", "A-17", "B-42"]


def test_a_write_is_forgotten_after_its_time():
    bank, now = Bank(), [0]
    pay = idempotent(remember_seconds=60)(bank.pay)
    with isolated(clock=lambda: now[0]):
        for now[0] in (0, 59, 200):
            pay("A-17")

    assert len(bank.paid) == 2


def test_a_certain_refusal_may_be_tried_again():
    outcomes = [ToolError("no funds"), KeyError("A-17"), {"error": "no funds"}, "paid"]

    @idempotent(refused=lambda got: isinstance(got, KeyError) or got == {"error": "no funds"})
    def pay(order_id):
        if isinstance(outcome := outcomes.pop(0), Exception):
            raise outcome
        return outcome

    for _ in range(3):
        with suppress(ToolError, KeyError):
            pay("A-17")
    assert pay("A-17") == "paid"


def test_a_caller_that_gave_up_waiting_cannot_start_the_write_again():
    started, release, paid = threading.Event(), threading.Event(), []

    @idempotent
    def pay(order_id):
        started.set()
        release.wait(60)
        paid.append(order_id)
        return "paid"

    abandoned = threading.Thread(target=pay, args=("A-17",))
    abandoned.start()
    started.wait(60)
    with pytest.raises(OutcomeUnknown, match="still running"):
        pay("A-17")
    release.set()
    abandoned.join()

    assert (pay("A-17"), paid) == ("paid", ["A-17"])


def test_a_cancelled_async_write_is_looked_up():
    paid = []

    async def find(order_id):
        return "found" if order_id in paid else None

    @idempotent(lookup=find)
    async def pay(order_id, amount):
        paid.append(order_id)
        await asyncio.sleep(60)

    async def twice():
        with suppress(asyncio.TimeoutError):
            await asyncio.wait_for(pay("A-17", 40), 0.01)
        return await pay("A-17", 40)

    assert (asyncio.run(twice()), paid) == ("found", ["A-17"])


def test_a_lookup_that_fails_leaves_the_write_in_doubt():
    bank = Bank("lost")
    pay = retry(idempotent(bank.pay, lookup=lambda: {"error": "down"}), wait_initial_seconds=0)

    with pytest.raises(OutcomeUnknown, match="could not tell"):
        pay("A-17")
    assert bank.paid == ["A-17"]


def test_a_guard_that_could_not_work_is_refused_at_once():
    with pytest.raises(SetupError, match="Put retry outermost"):
        idempotent(retry(Bank().pay))
    with pytest.raises(SetupError, match="no argument 'key'"):
        idempotent(Bank().pay, key_arg="key")
    with pytest.raises(SetupError, match="wraps a function"):
        idempotent("order_id")


def test_a_method_that_changes_its_object_is_still_the_same_write():
    @dataclass
    class Till:
        paid: int = 0

        @idempotent
        def pay(self, amount):
            self.paid += amount

    tills = [Till(), Till()]
    for till in tills * 2:
        till.pay(40)

    assert tills == [Till(40), Till(40)]


def test_a_frameworks_context_is_no_part_of_a_write_but_its_data_is():
    callbacks = pytest.importorskip("langchain_core.callbacks")
    documents = pytest.importorskip("langchain_core.documents")
    filed = []
    file = idempotent(lambda manager, document: filed.append(document.page_content))
    managers = [callbacks.CallbackManager([]) for _ in range(3)]
    for manager, text in zip(managers, "aab", strict=True):
        file(manager, documents.Document(text))

    assert filed == ["a", "b"]


@pytest.mark.parametrize("slots", [{}, {"__slots__": ("number",)}])
def test_a_new_object_at_a_freed_address_is_no_repeat_but_the_same_object_is(slots):
    paid = []

    def init(self, number):
        self.number = number

    method = idempotent(lambda self: paid.append(self.number) or "paid")
    function = idempotent(lambda accounts: paid.append(accounts[0].number) or "paid")
    account = type("Account", (), {"__init__": init, "pay": method, **slots})

    for number in range(20):
        account(number).pay()
    for number in range(20, 40):
        function([account(number)])
    kept = account(40)
    for _ in range(2):
        kept.pay()
        function([kept])

    assert paid == [*range(40), 40, 40]


def test_secrets_and_nested_amounts_are_compared_by_their_values():
    paid = []
    pay = idempotent(lambda order: paid.append(order["card"].get_secret_value()) or "paid")

    for card, amount in [("one", "40"), ("two", "40"), ("two", "40.00")]:
        pay({"card": SecretStr(card), "amount": Decimal(amount)})

    assert paid == ["one", "two"]


def test_a_lambda_over_an_async_write_is_retried_and_stays_awaitable():
    bank = Bank("refused")

    async def send(order_id):
        return bank.pay(order_id)

    pay = retry(idempotent(lambda order_id: send(order_id)), wait_initial_seconds=0)

    async def twice():
        return [await pay("A-17"), await pay("A-17")]

    assert asyncio.run(twice()) == [{"paid": "A-17"}] * 2
    assert bank.paid == ["A-17"]
