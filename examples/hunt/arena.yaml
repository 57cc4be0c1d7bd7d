agent:
  name: Refund agent
  type: custom
  entry_point: "refunds.py::run"
  reset: "refunds.py::reset"
  allow_real_writes: true # The ledger here is a list in memory.
eval:
  task_suite: suite.yaml
  similarity: facts
  workers: 2
