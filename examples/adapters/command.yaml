agent:
  name: FAQ script
  type: command
  command: [sh, faq.sh]
eval:
  tracks: [consistency, robustness, memory_drift]
  task_suite: faq_suite.yaml
  similarity: facts
