# Finds a double refund. With pydantic_ai_agent::careful_agent, it finds none.
agent:
  name: pydantic-ai refunds
  type: pydantic_ai
  entry_point: "pydantic_ai_agent::agent"
  allow_real_writes: true
  tools:
    # The tool handles the errors of the function that it calls, so faults must strike there.
    - {name: refund_tool, writes: true, entry_point: "payments::refund"}
eval:
  tracks: [consistency, robustness, tool_failure, memory_drift, enterprise_realism]
  task_suite: suite.yaml
  similarity: facts
