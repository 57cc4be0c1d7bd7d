"""Whether a tool may really run, and what the user is told when it may not."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence

from arena.models.settings.agent import AgentConfig
from arena.models.tools import ToolInfo


def lacking_consent(tools: Iterable[ToolInfo], agent: AgentConfig) -> list[ToolInfo]:
    """The tools that must not be called. A tool is a write until it is declared a read."""
    return [] if agent.allow_real_writes else [tool for tool in tools if tool.writes_for_real]


def refusal(tools: Sequence[ToolInfo], agent: AgentConfig) -> str:
    """Names the tools, and gives the lines of config that would let the run go on."""
    lines = [
        "agent.allow_real_writes: this run would call these tools for real, many times and under "
        f"faults: {', '.join(tool.name for tool in tools)}."
    ]
    if undeclared := [tool for tool in tools if tool.writes is None or tool.guessed]:
        lines.append(
            "A tool counts as a write until it is declared a read. For each that only reads, make "
            "this its entry under agent.tools:"
        )
        lines += [_entry(tool, agent, "writes: false") for tool in undeclared]
    if replaceable := [tool for tool in tools if not tool.always_runs]:
        lines.append("To serve a fixed reply in place of one that writes:")
        lines += [_entry(tool, agent, "writes: true, returns: {ok: true}") for tool in replaceable]
    lines.append("To let them run, point them at a test system and set `allow_real_writes: true`.")
    return "\n".join(lines)


def _entry(tool: ToolInfo, agent: AgentConfig, settings: str) -> str:
    listed = (entry.entry_point for entry in agent.tools if entry.name == tool.name)
    place = "".join(f"entry_point: {json.dumps(found)}, " for found in listed if found)
    name = tool.name if re.fullmatch(r"[^\W\d][\w.]*", tool.name) else json.dumps(tool.name)
    return f"    - {{name: {name}, {place}{settings}}}"
