# Finds a double refund. With crewai_agent::careful_agent, it finds none.
agent:
  name: CrewAI refunds
  type: crewai
  entry_point: "crewai_agent::agent"
  inputs: {request: "${prompt}"}
  allow_real_writes: true
  tools:
    - {name: refund_tool, writes: true}
eval:
  tracks: [consistency, robustness, tool_failure, memory_drift, enterprise_realism]
  task_suite: suite.yaml
  similarity: facts
