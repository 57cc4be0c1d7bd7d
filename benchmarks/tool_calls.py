"""Checks the runtime's argument validation and tool names on Berkeley function calls.

    python benchmarks/tool_calls.py --data DIR

Each row's expected calls are played by a loopback server through each real SDK. A call agrees if
it reaches its tool, with its arguments intact, exactly when the row's `schema_valid` is true.
"""

import argparse
import json
import sys
from pathlib import Path

from reliable_agent import Agent, ToolRegistry
from reliable_agent.backends import make_backend

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.model_server import Call, ModelServer

PATHS = {"anthropic": "", "cohere": "", "openai": "/v1", "openai_compatible": "/v1"}


def play(row, backend, server):
    """For each expected call, whether it agrees."""
    tools, calls = ToolRegistry(), row["expected_calls"]
    names = [tool["name"] for tool in row["tools"]]
    for tool in row["tools"]:
        tools.register(tool["name"], tool["description"], tool["parameters"], echo(tool["name"]))

    def script(seen):
        on_wire = dict(zip(names, seen.tools, strict=True))
        made = [Call(on_wire[call["name"]], call["arguments"]) for call in calls]
        return made if made and not seen.results else "Done."

    server.script = script
    result = Agent(backend, tools).run(row["question"])
    results = [json.loads(m.content) for m in result.transcript if m.role == "tool"]
    for call, got in zip(calls, results, strict=True):
        if call["schema_valid"]:
            yield got == {"name": call["name"], "arguments": call["arguments"]}
        else:
            yield got.get("error", {}).get("type") == "invalid_arguments"


def echo(name):
    return lambda **arguments: {"name": name, "arguments": arguments}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="the folder of tool_calls.jsonl")
    lines = (parser.parse_args().data / "tool_calls.jsonl").read_text("utf-8").splitlines()
    rows = [json.loads(line) for line in lines]
    calls = [call for row in rows for call in row["expected_calls"]]
    invalid = sum(not call["schema_valid"] for call in calls)
    dotted = sum("." in call["name"] for call in calls)
    print(f"{len(rows)} rows, {len(calls)} calls: {invalid} invalid, {dotted} with a dotted name")
    for provider, path in PATHS.items():
        with ModelServer() as server:
            backend = make_backend(provider, "model", api_key="test", base_url=server.url + path)
            agreed = sum(sum(play(row, backend, server)) for row in rows)
        print(f"{provider}: {agreed} of {len(calls)} agree")


if __name__ == "__main__":
    main()
