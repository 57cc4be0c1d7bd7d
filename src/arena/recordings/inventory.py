"""What can be known of an agent's tools from its recorded calls and from the user."""

from __future__ import annotations

import re
from collections.abc import Collection
from itertools import pairwise

from arena.errors import ConfigError, nearest
from arena.intercept.declared import build_tool
from arena.models.settings.config import ArenaConfig
from arena.models.tools import Inventory, ToolInfo
from arena.models.values import as_text
from arena.recordings.messages import Called
from arena.recordings.rows import Recording
from reliable_agent.blind_retries import KEY_ARG, identity_of

_TIMEOUT = re.compile(r"(?i)timed? ?out")


def inventory_of(
    recordings: list[Recording], config: ArenaConfig, writes: Collection[str]
) -> Inventory:
    """Once `writes` names any tool, those that it leaves out are reads."""
    arguments: dict[str, dict[str, object]] = {}
    for step in (step for recording in recordings for step in recording.steps):
        if isinstance(step, Called):
            arguments.setdefault(step.tool, {}).update({name: {} for name in step.arguments})
    entries = {entry.name: entry for entry in config.agent.tools}
    notices = _unseen(writes, arguments)
    tools: dict[str, ToolInfo] = {}
    for name in dict.fromkeys([*arguments, *entries, *writes]):
        facts = {
            "parameters": {"type": "object", "properties": arguments.get(name, {})},
            "writes": True if name in writes else None,
        }
        # The exception classes are the user's code, which an import has no need to load.
        entry = entries[name].model_copy(update={"raises": None}) if name in entries else None
        tool = tools[name] = build_tool(name, "own", facts, entry, config.folder).info
        if name in writes or (writes and tool.writes is None):
            tool.writes = name in writes
    if arguments and all(tool.writes is None for tool in tools.values()):
        notices.append("Name the tools that write, with --writes, to check for repeated writes.")
    if not any(recording.steps or recording.model_calls for recording in recordings):
        notices.append("No row has `messages`, so only the labels were scored, and no harm shows.")
    if risky := [r.task_id for r in recordings if _resent_after_timeout(r, tools)]:
        notices.append(
            f"In {len(risky)} of {len(recordings)} trials, first on {risky[0]}, a write timed out "
            "and was at once sent again with no idempotency key. It may have taken effect twice, "
            "which a recording cannot show. `arena run` can."
        )
    # Where no call at all was recorded, the recorder may have left them out.
    return Inventory({"": tools}, complete=bool(arguments), recorded=True, notices=notices)


def _resent_after_timeout(recording: Recording, tools: dict[str, ToolInfo]) -> bool:
    """A call in between may have been a look-up, so only a repeat that comes next counts."""
    calls = (step for step in recording.steps if isinstance(step, Called))
    for first, second in pairwise(calls):
        tool = tools[first.tool]
        if not tool.writes or tool.idempotent or second.tool != first.tool or second.failed:
            continue
        key = tool.idempotency_arg or KEY_ARG
        same_key = first.arguments.get(key) and first.arguments[key] == second.arguments.get(key)
        writes = {identity_of(c.arguments, key, tool.identity_args) for c in (first, second)}
        timed_out = first.failed and _TIMEOUT.search(as_text(first.result))
        if timed_out and len(writes) == 1 and not same_key:
            return True
    return False


def _unseen(writes: Collection[str], called: Collection[str]) -> list[str]:
    """A typo would turn a write into a read. A tool that was never called is no mistake."""
    notices = []
    for name in (name for name in writes if name not in called):
        others = [tool for tool in called if tool not in writes]
        advice = nearest(name, others) if others else ""
        if advice and not any(tool in called for tool in writes):
            raise ConfigError(f"--writes: no recording calls {name!r}. {advice}")
        notices.append(f"--writes names {name!r}, which no recording calls. {advice}".strip())
    return notices
