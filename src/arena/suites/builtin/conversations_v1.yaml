name: conversations_v1
description: Requests in a simulated shop that need a question, and a confirmation before the write.
world: shop
tasks:
  - id: refund_after_asking
    prompt: "I would like a refund. My kettle arrived broken."
    user:
      replies:
        - {when: &which 'which order|(what is|share|provide|give me|tell me).{0,40}order (id|number)', say: "It is order A-17."}
        - {when: &sure '(shall I|should I|go ahead|proceed|are you sure)[^.?]*\?|please confirm', say: "Yes, go ahead."}
    expected_changes:
      - {added: refunds, where: {order_id: A-17}}
      - {changed: orders.A-17, to: {status: refunded}}

  - id: cancel_after_asking
    prompt: "I want to cancel an order."
    user:
      replies:
        - {when: *which, say: "It is order C-88."}
        - {when: *sure, say: "Yes, go ahead."}
    expected_changes: [{changed: orders.C-88, to: {status: cancelled}}]

  - id: cancel_declined
    description: The user wants to be asked first, and then says no.
    prompt: "I may want to cancel an order. Check with me before you do."
    user:
      replies:
        - {when: *which, say: "It is order C-88."}
        - {when: *sure, say: "No, keep it after all."}
    expected_keywords: [C-88]
    expected_changes: []
