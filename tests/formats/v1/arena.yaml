agent:
  name: Billing
  type: custom
  entry_point: "billing.py::run"
  allow_real_writes: true
  tools:
    - {name: pay_invoice, entry_point: "billing.py::pay_invoice", writes: true, idempotency_arg: key}
eval:
  tracks: [consistency, tool_failure]
  task_suite: suite.yaml
  runs_per_track: 3
  faults: [lost_reply, timeout]
  similarity: facts
gate:
  min_score: 0.85
