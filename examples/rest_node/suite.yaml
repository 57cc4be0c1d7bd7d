tasks:
  - id: refund
    prompt: "Please refund order A-17."
    expected_changes:
      - {added: refunds, where: {order_id: A-17, cents: 4000}}
