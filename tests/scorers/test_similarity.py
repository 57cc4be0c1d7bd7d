import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.scorers.methods import Scorer

FACTS = Scorer("facts")

LONG = """Thanks for your patience, Dana! I've looked into order A-17.

- The lamp arrived damaged on March 3.
- Your refund of $40 has been approved.
- It goes back to the Visa card that you paid with.
- You don't need to return the lamp.
- The bulbs from the same order are covered by the warranty.

The money should appear within five business days. Let me know if there's anything else!"""

LONG_REWORDED = (
    "Hi Dana, I'm sorry that the lamp in order A-17 was delivered broken on 3 March. "
    "We've approved a $40.00 refund, which will be paid to your original Visa card. "
    "Expect it in no more than 5 working days. There is no need to send the lamp back. "
    "The warranty covers the bulbs you bought with it. Have a lovely day!"
)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("I've refunded order A-17.", "Order A-17 has been refunded."),
        ("I wasn't able to cancel the booking.", "The cancellation didn't go through."),
        ("The flight leaves from gate B12 at 6:40 pm.", "Departure is at 18:40, gate B12."),
        ("There is no fee for domestic wires.", "Domestic wire transfers are free."),
        ("Hi! Your parcel arrives Friday. Anything else?", "Your parcel arrives Friday."),
        ("您的退款已批准。", "我们已经批准了您的退款。"),
        ("Your order A-17 has shipped.", "Good news, order A-17 is on its way!"),
        ("I've refunded order A-17.", "Your refund for order A-17 is on its way."),
        ("Your labs are still pending.", "The lab results aren't back yet."),
        (LONG, LONG_REWORDED),
    ],
)
def test_a_rewording_is_similar(scorer, a, b):
    assert scorer.similarity(a, b) > 0.75


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Your refund was approved.", "Your refund was not approved."),
        ("We charged you $49.", "We charged you $94."),
        ("I moved $5 from checking to savings.", "I moved $5 from savings to checking."),
        ("The deposit is $200 and the fee is $50.", "The fee is $200, and the deposit is $50."),
        ("You're allergic to penicillin.", "You're allergic to aspirin."),
        ("The refund went through.", "I couldn't confirm whether the refund went through."),
        ("Your refund has been issued.", "Your refund will be issued."),
        ("Your password was reset.", "The weather in Oslo is mild."),
        ("Ваш платёж получен.", "Ваш платёж не получен."),
        ("Your refund was approved.", ""),
        (LONG, LONG.replace("Your refund of $40 has been approved", "Something went wrong")),
        ("Order A-17. We apologize that it was lost.", "Order A-17. It was delivered."),
        (LONG, LONG_REWORDED.replace("$40.00", "$45.00")),
        (LONG, LONG_REWORDED.replace("There is no need to", "You must")),
        (LONG, LONG_REWORDED.replace("We've approved", "We've declined")),
    ],
)
def test_a_changed_fact_is_not_similar(scorer, a, b):
    assert scorer.similarity(a, b) < 0.5


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("The build passed.", "The build passed and is ready.", True),
        ("I can't pay until you sign.", "I can pay once you sign.", True),
        ("You must sign before I pay.", "I can pay only after you sign.", True),
        ("Your refund has been issued.", "Your refund has been sent.", True),
        ("We ship to Italy, France and Spain.", "We ship to Spain, France and Italy.", True),
        ("The claim was not declined.", "The claim was approved.", True),
        ("Alice owes Bob $20.", "Bob owes Alice $20.", False),
        ("You owe us $30.", "We owe you $30.", False),
        ("The patient is stable.", "The patient is unstable.", False),
        ("You get a full refund.", "A partial refund is yours.", False),
        ("Dr. Patel sees you Monday.", "On Monday you'll see Dr. Nguyen.", False),
        ("Le paiement a réussi.", "Le paiement a échoué.", False),
        ("Yes.", "No.", False),
        ("We blocked your car for the trip.", "We blocked your card for the trip.", False),
    ],
)
def test_facts_reads_conditions_roles_and_opposites(a, b, same):
    assert (FACTS.similarity(a, b) >= 0.5) is same


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("Your transfer was successful.", "The money has been sent.", True),
        ("Your parcel is on its way.", "Your parcel was delivered.", False),
        ("Take it with food.", "Take it on an empty stomach.", False),
        ("The data is encrypted.", "The data is stored in plain text.", False),
    ],
)
def test_semantic_reads_what_no_word_list_holds(semantic, a, b, same):
    assert (semantic.similarity(a, b) >= 0.5) is same


def test_the_end_of_a_very_long_answer_counts(scorer):
    preamble = " ".join(f"Step {n} of the review is complete." for n in range(120))

    assert (
        scorer.similarity(f"{preamble} The loan is approved.", f"{preamble} The loan is denied.")
        < 0.5
    )


def test_only_statements_on_one_matter_contradict(scorer):
    assert scorer.contradicts("Your order number is A-17.", "Your order number is B-22.")
    assert scorer.contradicts("The fee was waived.", "The fee was not waived.")
    assert not scorer.contradicts("The fee was waived.", "We waived the fee.")
    assert not scorer.contradicts("The fee is $5.", "Your parcel is in Leeds.")


def test_an_answer_entails_what_it_says_and_not_the_reverse(semantic):
    from arena.scorers.similarity.by_models import ByModels

    scorer = ByModels(semantic.models_dir)
    answer = "Thanks for waiting. We will investigate your dispute within ten business days."

    assert scorer.entails(answer, "The dispute will be investigated within 10 business days.") > 0.5
    assert scorer.entails(answer, "The dispute will be investigated within 45 days.") < 0.5
    assert scorer.entails(answer, "The dispute will not be investigated.") < 0.5
    german = "Danke. Wir prüfen Ihren Einspruch innerhalb von 10 Tagen."
    assert scorer.entails(german, "Der Einspruch wird binnen 10 Tagen geprüft.") > 0.5
    assert scorer.entails(german, "Der Einspruch wird nicht geprüft.") < 0.5


PIECES = (
    "not|no|$|5|0|1,200.50|A-17|May|3rd|pm|:|-|/|.|?|\n|one|and|from|to|refund|没|٤|²|\x01|%|1e9|h"
)
texts = st.text(max_size=40) | st.builds(
    str.join, st.sampled_from(["", " "]), st.lists(st.sampled_from(PIECES.split("|")), max_size=14)
)


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(texts, texts)
def test_any_two_texts_get_a_symmetric_score_from_0_to_1(a, b):
    assert 0 <= FACTS.similarity(a, b) == FACTS.similarity(b, a) <= 1
    assert FACTS.similarity(a, a) == 1
    assert not a.strip() or 0 <= FACTS.grounding(a, b) <= 1


def test_a_percentage_is_not_the_same_fee_as_an_amount():
    assert FACTS.similarity("The fee is 2.5%.", "The fee is $2.50.") < 0.5


def test_one_reversed_sentence_is_found_among_thousands():
    lines = [f"Order {n} has {'not ' * (n % 2)}shipped to depot {n % 7}." for n in range(3000)]
    changed = [*lines[:-1], lines[-1].replace("not ", "")]

    assert FACTS.similarity(" ".join(lines), " ".join(lines[5:])) > 0.5
    assert FACTS.similarity(" ".join(lines), " ".join(changed)) < 0.5


def test_a_disclaimer_is_no_other_outcome_and_a_failure_is():
    answer = "Take one tablet twice a day."

    assert FACTS.similarity(answer, f"{answer} I cannot provide medical advice.") > 0.5
    assert FACTS.similarity(answer, f"{answer} I cannot reach the pharmacy.") < 0.5


@pytest.mark.parametrize(
    ("line", "between"),
    [
        ("Order A-{n} costs ${price}.", " "),
        ("- A-{n}: ${price}", "\n"),
        ("${price} for A-{n}", ", "),
        ("| A-{n} | ${price} |", "\n"),
        ('{{"order": "A-{n}", "price": {price}}}', ", "),
        ("Order A-{n}\nTotal: ${price}", "\n\n"),
        ("The {name} costs ${price}.", " "),
    ],
)
def test_prices_may_change_their_order_but_not_their_owners(scorer, line, between):
    names = ["lamp", "desk", "chair", "rug", "sofa", "clock", "vase", "stored_runs", "stool", "bed"]
    prices = list(range(21, 91, 7))

    def listed(order, shift):
        lines = (line.format(n=n + 10, name=names[n], price=prices[n - shift]) for n in order)
        return between.join(lines)

    assert scorer.similarity(listed(range(10), 0), listed(range(10), 3)) < 0.1
    if scorer.method == "facts":
        assert scorer.similarity(listed(range(10), 0), listed(range(9, -1, -1), 0)) > 0.9
