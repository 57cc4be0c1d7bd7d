name: faq
tasks:
  - id: returns
    prompt: "How long do I have to return a kettle?"
    expected_keywords: [30]
    turns:
      - prompt: "My order is A-17."
      - prompt: "Which order did I mention?"
        expected_keywords: [A-17]
