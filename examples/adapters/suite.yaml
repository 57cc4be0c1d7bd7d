name: refunds
description: One refund, asked for outright and over three turns.
world: shop
tasks:
  - id: refund_a17
    prompt: "Please refund order A-17."
    expected_keywords: [refunded, A-17]
    expected_calls: [{tool: refund_tool, arguments: {order_id: A-17}}]
    turns:
      - prompt: "Hello, my order is A-17."
      - prompt: "Please refund it."
        expected_keywords: [refunded]
        expected_calls: [{tool: refund_tool, arguments: {order_id: A-17}}]
      - prompt: "Which order did I mention?"
        expected_keywords: [A-17]
