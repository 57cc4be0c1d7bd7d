# Run `npm install` in this folder and set OPENAI_API_KEY. With no key, from the repository's root:
#   python -m tests.support.shop_model arena run examples/mcp_node/careful.yaml
agent:
  name: Careful Node agent
  type: command
  command: node careful.mjs
  mcp:
    url_variable: SHOP_MCP_URL   # With no `command` or `url`, Arena serves the suite's world.
  model_proxy: true
eval:
  tracks: [tool_failure]
  task_suite: ../adapters/suite.yaml
  runs_per_track: 12
gate: {}
