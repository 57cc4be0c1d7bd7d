# First start the agent: python examples/adapters/faq_server.py
agent:
  name: FAQ service
  type: http
  url: http://127.0.0.1:8000/chat
  request:
    session: ${session_id}
    message: ${prompt}
  response_path: reply.text
eval:
  tracks: [consistency, robustness, memory_drift]
  task_suite: faq_suite.yaml
  similarity: facts
