# python service.py arena run hasty.yaml
agent:
  name: Hasty refunds
  type: command
  command: node agent.mjs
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
