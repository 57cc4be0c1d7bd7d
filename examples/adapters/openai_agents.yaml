# Finds a double refund. With openai_agents_agent::careful_agent, it finds none.
agent:
  name: OpenAI Agents refunds
  type: openai_agents
  entry_point: "openai_agents_agent::agent"
  allow_real_writes: true
  tools:
    - {name: refund_tool, writes: true}
eval:
  tracks: [consistency, robustness, tool_failure, memory_drift, enterprise_realism]
  task_suite: suite.yaml
  similarity: facts
