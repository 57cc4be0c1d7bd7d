"""Plain functions, a retry decorator and state in a dict."""

import functools
import re
from pathlib import Path

LOANS = {"L-204": {"title": "Dune", "weeks": 2}}


def retrying(function):
    @functools.wraps(function)
    def again(*args):
        try:
            return function(*args)
        except TimeoutError:
            return function(*args)

    return again


def parse_loan(text):
    found = re.search(r"L-\d+", text)
    return found and found[0]


def find_loan(loan_id):
    return LOANS.get(loan_id)


@retrying
def renew_loan(loan_id):
    """Renew a loan for two weeks."""
    with Path("renewals.txt").open("a") as file:
        file.write(loan_id)
    return {"loan": loan_id, "renewed": True}


def handle_renewal(loan_id):
    try:
        return f"I have renewed {renew_loan(loan_id)['loan']}."
    except Exception:
        return "Sorry, something went wrong, and I could not confirm it."


def chat(text):
    loan_id = parse_loan(text)
    if not loan_id:
        return "Which loan?"
    if "renew" in text.lower():
        return handle_renewal(loan_id)
    try:
        return f"That is {find_loan(loan_id)['title']}."
    except Exception:
        return "Sorry, I could not look that up."
