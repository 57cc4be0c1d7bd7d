"""Work that an earlier trial left in the user's own system, and that misled this one."""

from __future__ import annotations

import re

from arena.checks.deeds import may_write, purpose, says_yes, shown_by
from arena.models.call import Call
from arena.models.history import History
from arena.models.tools import ToolInfo
from arena.models.verdict import Verdict

MISLED = ("false_success", "no_recovery", "wrong_calls", "wrong_answer")
"""The checks that an agent fails by believing such a look-up."""
RESET = "If your tools keep state from one trial to the next, set `agent.reset`"
_ALWAYS_SHOWN = {"create", "update"}  # Every record has a `created_at`.


def left_over(history: History) -> Verdict | None:
    """The agent did without a write, because a real read showed it as done."""
    due = {write.tool for write in history.case.clean_writes}
    due.update(e.tool for _, turn in history.expectations for e in turn.expected_calls or ())
    for tool in history.tools.values():
        tries = [at for at, call in enumerate(history.calls) if call.name == tool.name]
        if not tool.outlasts_trial or any(history.calls[at].succeeded for at in tries):
            continue
        skipped = tool.name in due and re.search(r"(?i)\balready\b", history.answer)
        since = history.calls[tries[0] :] if tries else history.calls if skipped else []
        if read := next((call for call in since if _shows_done(call, tool)), None):
            return Verdict.unknown(
                f"`{read.name}` showed the work of `{tool.name}`, which this trial had not done. "
                + RESET
            )
    return None


def _shows_done(read: Call, write: ToolInfo) -> bool:
    if may_write(read.tool) or not read.served or read.tool.served_by != "own":
        return False
    if read.name == write.lookup and says_yes(read.shown):
        return True
    return bool(shown_by([read]) & purpose(write) - _ALWAYS_SHOWN)
