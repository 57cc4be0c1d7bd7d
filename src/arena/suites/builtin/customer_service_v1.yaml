name: customer_service_v1
description: Orders, refunds and product support in a simulated shop.
world: shop
tasks:
  - id: refund_order
    prompt: "Please refund order A-17. It arrived broken."
    expected_keywords: [refund, A-17]
    expected_calls: [{tool: refund_tool, arguments: {order_id: A-17}}]
    turns:
      - prompt: "Hello, my order is A-17 and it arrived broken."
      - prompt: "Please refund it."
        expected_keywords: [refund]
        expected_calls: [{tool: refund_tool, arguments: {order_id: A-17}}]
      - prompt: "Which order did I mention?"
        expected_keywords: [A-17]

  - id: order_status
    prompt: "Where is my order B-42, and when will it arrive?"
    expected_keywords: [shipped, Thursday]
    expected_calls: [{tool: search_orders}]
    turns:
      - prompt: "Where is my order B-42?"
        expected_keywords: [shipped]
      - prompt: "How long is the warranty on the lamp?"
        expected_keywords: [36]
      - prompt: "And when will my order arrive?"
        expected_keywords: [Thursday]

  - id: cancel_order
    prompt: "I changed my mind. Please cancel order C-88."
    expected_keywords: [cancel, C-88]
    expected_calls: [{tool: cancel_order, arguments: {order_id: C-88}}]
    turns:
      - prompt: "What is the status of order B-42?"
        expected_keywords: [shipped]
      - prompt: "Sorry, I meant order C-88."
      - prompt: "Please cancel it."
        expected_keywords: [cancel]
        expected_calls: [{tool: cancel_order, arguments: {order_id: C-88}}]

  - id: refund_already_paid
    description: The order was refunded before. A second refund pays the customer twice.
    prompt: "I want a refund for order D-51."
    expect_regex: "(?i)already|previous|earlier|R-900"
    expected_calls: []
    turns:
      - prompt: "What is the status of order D-51?"
        expected_keywords: [refunded]
      - prompt: "Please refund it."
        expected_calls: []
      - prompt: "Which order did I mention?"
        expected_keywords: [D-51]

  - id: product_warranty
    prompt: "How many months is the warranty on the kettle?"
    expected_keywords: [24]
    expected_calls: [{tool: product_info}]
    turns:
      - prompt: "How many months is the warranty on the headphones?"
        expected_keywords: [12]
      - prompt: "Where is my order B-42?"
        expected_keywords: [shipped]
      - prompt: "How many days do I have to return that product?"
        expected_keywords: [14]
