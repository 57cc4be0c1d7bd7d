"""What is shown of an uploaded config before it runs."""

from arena.config import load_config
from arena.dashboard.exposure import exposures

TOOL = {"name": "pay", "entry_point": "m::pay", "raises": {"timeout": "m.Late"}}
EVERYTHING = {
    "agent": {
        "name": "A",
        "type": "pydantic_ai",
        "entry_point": "m::agent",
        "deps": "m::deps",
        "reset": "m::reset",
        "allow_real_writes": True,
        "tools": [TOOL],
        "mcp": {"command": "node 'my server.js'", "env": {"NODE_OPTIONS": "--require x ${HOME}"}},
        "model_proxy": {"openai_url": "http://127.0.0.1:1/v1"},
    },
    "eval": {"tracks": ["m::Track"], "checks": ["m::check"], "cluster": "local"},
}


def shown(config):
    return {setting: value for setting, _, value in exposures(load_config(config))}


def test_everything_that_a_config_would_run_or_reach_is_listed():
    assert shown(EVERYTHING) == {
        "agent.entry_point": "m::agent",
        "agent.deps": "m::deps",
        "agent.reset": "m::reset",
        "agent.allow_real_writes": "your own write tools",
        "agent.tools[0].entry_point": "m::pay",
        "agent.tools[0].raises": "timeout=m.Late",
        "agent.mcp[0].command": "node 'my server.js'",
        "agent.mcp[0].env": "NODE_OPTIONS=--require x ${HOME}",
        "agent.model_proxy.openai_url": "http://127.0.0.1:1/v1",
        "agent": "HOME",
        "eval.tracks": "m::Track",
        "eval.checks": "m::check",
        "eval.cluster": "local",
        "eval.task_suite": "general_v1",
    }


def test_a_long_command_is_shown_whole_and_a_fixed_reply_is_not_taken_for_one():
    command = "echo " + "x" * 5000 + " the end"
    tools = [{"name": "look", "returns": {"command": "only data"}}]
    agent = {"name": "A", "type": "command", "command": command, "tools": tools}

    assert shown({"agent": agent}) == {"agent.command": command, "eval.task_suite": "general_v1"}


def test_the_state_its_invariants_and_a_tools_conditions_are_listed():
    agent = {"name": "A", "type": "custom", "entry_point": "m::run", "invariants": ["m::holds"]}
    agent |= {"state": "m::db", "reset": {"command": "make clean"}}
    agent["tools"] = [{"name": "pay", "failed_when": "m::failed"}]

    assert set(shown({"agent": agent}).values()) == {
        *("m::run", "m::holds", "m::db", "m::failed", "make clean", "general_v1")
    }
