agent:
  name: Confirming shop assistant
  type: custom
  entry_point: "agent_evals.agents.shop.confirming::run"
eval:
  tracks: [consistency, robustness, tool_failure]
  task_suite: conversations_v1
  runs_per_track: 24
  similarity: facts   # built in, so nothing is downloaded
output:
  output_dir: reports
