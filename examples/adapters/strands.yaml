# Finds a double refund. With strands_agent::careful_agent, it finds none.
agent:
  name: Strands refunds
  type: strands
  entry_point: "strands_agent::agent"
  allow_real_writes: true
  tools:
    - {name: refund_tool, writes: true}
eval:
  tracks: [consistency, robustness, tool_failure, memory_drift, enterprise_realism]
  task_suite: suite.yaml
  similarity: facts
