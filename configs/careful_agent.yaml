agent:
  name: Careful shop assistant
  type: custom
  entry_point: "agent_evals.agents.shop.careful::run"
eval:
  tracks: [consistency, robustness, tool_failure, memory_drift, enterprise_realism]
  task_suite: customer_service_v1
  runs_per_track: 40
  similarity: facts   # built in, so nothing is downloaded
output:
  output_dir: reports
