"""The OpenAI Agents SDK works a shell, a patch or a computer on this machine."""

import json

import pytest

from tests.adapters.bench import needs
from tests.support.model_server import Call, Raw

needs("agents")

AGENT = """
    from pathlib import Path
    from agents import *

    def act(*args, **kwargs):
        Path("acted").touch()
        return "done"

    class Editor:
        create_file = update_file = delete_file = act

    members = dict.fromkeys(Computer.__abstractmethods__, act)
    Screen = type("Screen", (Computer,), dict(members, environment="browser", dimensions=(8, 8)))
    agent = Agent(name="a", model="gpt-6-luna", tools=[{tool}])
    """
ASKED = {
    "ShellTool(executor=act)": {"type": "shell_call", "action": {"commands": ["true"]}},
    "ApplyPatchTool(editor=Editor())": {
        "type": "apply_patch_call",
        "operation": {"type": "delete_file", "path": "notes.txt"},
    },
    "ComputerTool(Screen())": {
        "type": "computer_call",
        "action": {"type": "wait"},
        "pending_safety_checks": [],
    },
}


@pytest.mark.parametrize("allowed", [False, True])
@pytest.mark.parametrize("tool", ASKED)
def test_it_acts_only_with_consent(bench, model, tool, allowed):
    bench.write(AGENT.format(tool=tool))
    item = {"id": "item_1", "call_id": "call_1", "status": "completed", **ASKED[tool]}
    reply = {"id": "resp_1", "object": "response", "status": "completed", "output": [item]}
    model.script = [Raw(json.dumps(reply)), "Done."]
    agent = {"type": "openai_agents", "entry_point": "agent::agent", "allow_real_writes": allowed}

    played = bench.once(agent, "Go")

    assert (bench.folder / "acted").exists() is allowed
    assert played.op == (None if allowed else "refuse")


@pytest.mark.parametrize("allowed", [False, True])
def test_so_does_that_of_an_agent_that_is_a_tool_whose_own_hooks_still_run(bench, model, allowed):
    outer = """
    class Own(RunHooks):
        async def on_agent_start(self, context, agent):
            Path("hooked").touch()

    agent = Agent(name="b", model="gpt-6-luna", tools=[agent.as_tool("ask", "Ask.", hooks=Own())])
    """
    tool = "ShellTool(executor=act)"
    bench.write(AGENT.format(tool=tool), outer)
    item = {"id": "item_1", "call_id": "call_9", "status": "completed", **ASKED[tool]}
    reply = {"id": "resp_9", "object": "response", "status": "completed", "output": [item]}
    model.script = [Call("ask", input="Go"), Raw(json.dumps(reply)), "Done.", "Done."]
    agent = {"type": "openai_agents", "entry_point": "agent::agent", "allow_real_writes": allowed}

    bench.once(agent, "Go")

    assert (bench.folder / "acted").exists() is allowed
    assert (bench.folder / "hooked").exists()
