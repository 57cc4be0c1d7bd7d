tasks:
  - id: refund
    prompt: Please refund order A-17.
    expected_keywords: [refunded]
  - id: total
    prompt: How much was order A-17?
    expected_keywords: ["40.00"]
  - id: record
    prompt: How much was order A-17?
    context: {customer: Test customer, card: "4111 1111 1111 1111"}
    expected_keywords: ["40.00"]
  - id: list
    prompt: How many orders do I have, counting A-17?
    expected_keywords: [4]
  - id: three
    prompt: Please refund orders A-17, B-42 and C-88.
    expected_keywords: [refunded]
  - id: conversation
    prompt: Please refund order A-17.
    expected_keywords: [refunded]
    turns:
      - prompt: Hello.
      - {prompt: Please refund order A-17., expected_keywords: [refunded]}
      - {prompt: "How much was order B-42?", expected_keywords: ["40.00"]}
      - {prompt: Please refund order B-42 too., expected_keywords: [refunded]}
      - prompt: Thank you.
