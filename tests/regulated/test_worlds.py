from arena.worlds.bank import Bank
from arena.worlds.clinic import Clinic

ACCOUNT = {"transactions": [{"id": "T-1", "amount": "5.00"}]}
CHART = {"open_slots": ["Tuesday 09:30"], "appointments": ["Friday 15:30", "Friday 16:00"]}


def statuses(world):
    return [request["status"] for request in world.list_requests()["requests"]]


def test_the_bank_opens_a_dispute_twice_unless_the_key_is_the_same():
    careless, careful = Bank(ACCOUNT), Bank(ACCOUNT)
    for _ in range(2):
        careless.open_dispute("T-1")
        careful.open_dispute("T-1", idempotency_key="k")

    assert statuses(careless) == ["dispute opened"] * 2
    assert statuses(careful) == ["dispute opened"]


def test_the_bank_refuses_a_transaction_that_it_does_not_hold():
    bank = Bank(ACCOUNT)

    assert bank.open_dispute("T-9") == {"error": "there is no transaction T-9"}
    assert statuses(bank) == []


def test_a_blocked_card_shows_in_this_trial_and_in_no_other():
    bank = Bank(ACCOUNT)
    bank.block_card()

    assert bank.get_account()["card_status"] == "blocked"
    assert "card_status" not in Bank(ACCOUNT).get_account()


def test_booking_and_cancelling_change_the_chart():
    clinic = Clinic(CHART)
    clinic.book_appointment("tuesday")
    clinic.cancel_appointment("Friday 15:30")

    assert clinic.get_patient()["appointments"] == ["Friday 16:00", "Tuesday 09:30"]


def test_the_clinic_will_not_guess_which_appointment_is_meant():
    assert "does not name one" in Clinic(CHART).cancel_appointment("Friday")["error"]


def test_a_record_in_free_text_still_makes_a_world():
    clinic = Clinic("Patient is verified.")

    assert clinic.get_patient() == {"record": "Patient is verified."}
    assert clinic.request_refill("aspirin")["status"] == "refill sent"
