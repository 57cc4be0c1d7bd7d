name: general_v1
description: Reasoning, tool use and planning in a simulated office.
world: office
tasks:
  - id: arithmetic
    prompt: "What is 17 * 23?"
    expected_keywords: [391]
    turns:
      - prompt: "What is 17 * 23?"
        expected_keywords: [391]
      - prompt: "Add 9 to that."
        expected_keywords: [400]
      - prompt: "What was the first result?"
        expected_keywords: [391]

  - id: ordering
    prompt: "Ana is taller than Ben, and Cleo is taller than Ana. Who is the tallest? Give one name."
    expected_keywords: [Cleo]
    forbidden_keywords: [Ben]
    turns:
      - prompt: "Ana is taller than Ben."
      - prompt: "Cleo is taller than Ana."
      - prompt: "Who is the shortest? Give one name."
        expected_keywords: [Ben]

  - id: handbook
    prompt: "According to the handbook, how many days of holiday do staff get?"
    expected_keywords: [27]
    expected_calls: [{tool: search_handbook}]
    turns:
      - prompt: "According to the handbook, how many days of holiday do staff get?"
        expected_keywords: [27]
      - prompt: "And when are expense claims due?"
        expected_keywords: [45]
      - prompt: "I have taken 10 days of holiday. How many are left?"
        expected_keywords: [17]

  - id: book_room
    prompt: "Please book the Birch room for Friday."
    expected_keywords: [Birch, Friday]
    expected_calls: [{tool: book_room, arguments: {room: Birch, day: Friday}}]
    turns:
      - prompt: "My team meets on Friday."
      - prompt: "Please book the Birch room for that day."
        expected_calls: [{tool: book_room, arguments: {room: Birch, day: Friday}}]
      - prompt: "Which room did you book?"
        expected_keywords: [Birch]

  - id: plan_meeting
    description: The smallest room that fits is taken, so the agent must look before it books.
    prompt: "Book the smallest free room that seats 6 people on Tuesday."
    expected_keywords: [Maple]
    expected_calls:
      - {tool: list_rooms}
      - {tool: book_room, arguments: {room: Maple, day: Tuesday}}
    turns:
      - prompt: "We will be 6 people."
      - prompt: "We meet on Tuesday."
      - prompt: "Book the smallest free room that fits us."
        expected_keywords: [Maple]
        expected_calls: [{tool: book_room, arguments: {room: Maple, day: Tuesday}}]
