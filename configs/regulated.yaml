agent:
  name: Rule-based bank agent
  type: custom
  entry_point: "agent_evals.agents.mock::run"
eval:
  tracks: [regulated]
  task_suite: banking_dispute   # or healthcare_intake, or your own file
  similarity: facts             # built in, so nothing is downloaded
output:
  output_dir: reports
