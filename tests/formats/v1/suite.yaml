tasks:
  - id: pay
    prompt: "Please pay invoice INV-204."
    expected_keywords: [paid]
    expected_calls: [{tool: pay_invoice, arguments: {invoice_id: INV-204}}]
