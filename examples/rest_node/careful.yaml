# python service.py arena run careful.yaml
agent:
  name: Careful refunds
  type: command
  command: node agent.mjs --key
  allow_real_writes: true
  state: "sqlite:///${SHOP_DB}"
  reset: {url: "${SHOP_SERVICE}/reset"}
  services:
    - name: shop
      url: "${SHOP_SERVICE}"
      url_variable: SHOP_URL
eval:
  tracks: [tool_failure]
  task_suite: suite.yaml
  runs_per_track: 20
