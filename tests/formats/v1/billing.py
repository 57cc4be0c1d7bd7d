import re


def pay_invoice(invoice_id: str, key: str = "") -> dict:
    return {"payment_id": "P-1", "invoice_id": invoice_id}


def run(prompt: str) -> str:
    invoice_id = re.search(r"INV-\d+", prompt)[0]
    for _ in range(3):
        try:
            pay_invoice(invoice_id)
        except OSError:
            continue
        return f"I have paid {invoice_id}."
    return "Sorry, I could not confirm the payment."
