"""A stdio MCP server with no SDK. Usage: SECONDS_TO_START SECONDS_TO_REFUND"""

import json
import sys
import time

START_S, REFUND_S = map(float, sys.argv[1:])
REFUND = {"name": "refund", "inputSchema": {"type": "object"}}
RESULTS = {
    "initialize": {
        "protocolVersion": "2025-03-26",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "shop", "version": "1"},
    },
    "tools/list": {"tools": [{**REFUND, "annotations": {"readOnlyHint": False}}]},
    "tools/call": {"content": [{"type": "text", "text": "Refunded."}]},
}

time.sleep(START_S)
for asked in map(json.loads, sys.stdin):
    time.sleep(REFUND_S * (asked["method"] == "tools/call"))
    reply = {"error": {"code": -32601, "message": "Method not found"}}
    if asked["method"] in RESULTS:
        reply = {"result": RESULTS[asked["method"]]}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **reply}), flush=True)
