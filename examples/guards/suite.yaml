tasks:
  - id: refund_a17
    prompt: "Please refund order A-17."
    expected_keywords: [refunded]
    expected_calls: [{tool: refund, arguments: {order_id: A-17}}]
