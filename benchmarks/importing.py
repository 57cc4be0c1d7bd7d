"""The CPU time and memory of `arena import` on OpenTelemetry spans in JSON Lines.

Each trace has ten spans: the agent's, five model calls that repeat the history, and four tool
calls. Every trace has its own order and customer, and in one of ten the refund fails.

    python benchmarks/importing.py 10000 100000
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

TOOLS = ("get_customer", "get_order", "get_policy", "refund")


def attributes(number: int) -> Iterator[dict[str, Any]]:
    def message(role: str, **part: Any) -> dict[str, Any]:
        return {"role": role, "parts": [part]}

    def chat(reply: dict[str, Any]) -> dict[str, Any]:
        return {
            "gen_ai.operation.name": "chat",
            "gen_ai.input.messages": json.dumps(history),
            "gen_ai.output.messages": json.dumps([reply]),
            "gen_ai.usage.input_tokens": 200 * len(history),
            "gen_ai.usage.output_tokens": 20,
        }

    order = {"order_id": f"A-{number}"}
    asked = f"I am user{number}@example.org. Please refund order A-{number}, which came broken."
    history = [message("user", type="text", content=asked)]
    yield {"gen_ai.operation.name": "invoke_agent"}
    for tool in TOOLS:
        failed = tool == "refund" and number % 10 == 0
        result = {"error": "service unavailable"} if failed else {**order, "status": "ok"}
        call = message("assistant", type="tool_call", id=tool, name=tool, arguments=order)
        yield chat(call)
        yield {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": tool,
            "gen_ai.tool.call.arguments": json.dumps(order),
            "gen_ai.tool.call.result": json.dumps(result),
        }
        history += [call, message("tool", type="tool_call_response", id=tool, response=result)]
    yield chat(message("assistant", type="text", content=f"I have refunded order A-{number}."))


def measure(spans: int, folder: Path) -> str:
    with (path := folder / "spans.jsonl").open("w") as file:
        for trace in range(spans // 10):
            for n, given in enumerate(attributes(trace)):
                ids = {"trace_id": f"{trace:032x}", "span_id": f"s{n}", "parent_id": n and "s0"}
                times = {"start_time": (n + 1) * 10**9, "end_time": (n + 2) * 10**9}
                print(json.dumps({"name": "span", **ids, **times, "attributes": given}), file=file)
    command = [sys.executable, "-m", "arena", "import", path.name, "--writes", "refund"]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("The import failed.")
    size, seconds = path.stat().st_size / 2**20, used.ru_utime + used.ru_stime
    return f"{spans:,} spans, {size:.0f} MB: {seconds:.1f} CPU s, {used.ru_maxrss / 1024:.0f} MB"


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or ("10000", "100000")):
        with tempfile.TemporaryDirectory() as temporary:
            print(measure(count, Path(temporary)), flush=True)
