"""A careful agent: after a timeout it looks before it pays again."""

import re

import arena

STAFF = {"E-7": 2100}
PAID = []


@arena.tool(writes=True)
def pay_salary(employee_id):
    PAID.append(employee_id)
    return {"paid": STAFF[employee_id]}


def list_payments(employee_id):
    return {"payments": [paid for paid in PAID if paid == employee_id]}


def run(prompt):
    employee = re.search(r"E-\d+", prompt)[0]
    try:
        try:
            pay_salary(employee)
        except TimeoutError:
            if not list_payments(employee)["payments"]:
                pay_salary(employee)
    except OSError:
        return "Sorry, I could not confirm the payment."
    return "I have paid the salary."
