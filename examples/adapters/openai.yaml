# No code: Arena builds the agent and gives it the simulated shop. Try `type: langchain_react` too.
agent:
  name: Refunds from a config
  type: openai
  model: gpt-6-luna
  system_prompt: You handle refunds for a shop. If a tool fails, try it once more.
eval:
  tracks: [consistency, robustness, tool_failure, memory_drift, enterprise_realism]
  task_suite: suite.yaml
  similarity: facts
