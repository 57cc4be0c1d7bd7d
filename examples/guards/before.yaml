agent:
  name: Support agent, before guards
  type: custom
  entry_point: "support_agent::before"
  allow_real_writes: true # The payment service here is a list in memory.
  tools:
    - {name: refund, entry_point: "support_agent::refund", writes: true}
eval:
  tracks: [tool_failure]
  task_suite: suite.yaml
  repeats: 2
  seed: 0
  similarity: facts # It needs no model, so nothing is downloaded.
gate:
  min_score: 0.85
