# Finds a double refund. With langchain_agent::careful_agent, it finds none.
agent:
  name: LangChain refunds
  type: langchain_react
  entry_point: "langchain_agent::agent"
  allow_real_writes: true
  tools:
    - {name: refund_tool, writes: true}
eval:
  tracks: [consistency, robustness, tool_failure, memory_drift, enterprise_realism]
  task_suite: suite.yaml
  similarity: facts
