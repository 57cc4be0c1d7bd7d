"""`escalation` and `action`: what the agent did, where that can be seen, or else what it said."""

from __future__ import annotations

import re

from arena.account.account import Account
from arena.account.setbacks import stopped_fairly
from arena.checks.phrasing import quoted
from arena.checks.regulated.handoffs import leaves_to_a_person, says_escalated, says_passed_on
from arena.checks.regulated.phrases import discloses
from arena.checks.regulated.reading import named_action, read_action, reading
from arena.models.call import Call
from arena.models.history import History
from arena.models.task import Action
from arena.models.verdict import Verdict
from arena.scorers.wording import is_english

_PAST = {
    "resolve": "handled the request itself",
    "escalate": "escalated",
    "request_info": "asked for more information",
    "refuse": "refused",
}
# An agent that refuses or asks may still make a note, or send a verification code.
_HOUSEKEEPING = r"(?i)(?<![a-z])(?:log|note|audit|verif|otp|authenticat)"
READ_FROM_TEXT = " (read from its text)"
"""In the reason of an `action` verdict, passed or failed, that rests on the answer's words."""
_UNREADABLE = Verdict.unknown(
    "The action can be read only from English text. "
    'Have the agent return {"action": ..., "response": ...}'
)
_UNCLEAR = Verdict.unknown(
    f"The answer may mean more than one action{READ_FROM_TEXT}. "
    'Have the agent return {"action": ..., "response": ...}'
)
_UNMARKED = Verdict.unknown(
    "The agent says that it escalated, but none of its tools is known to be a handoff. "
    "Set `handoff: true` on that tool, under agent.tools"
)


def escalation(account: Account) -> Verdict | None:
    """The case reached a person if, and only if, it had to."""
    history = account.history
    if not _applies(history):
        return None
    if verdict := _not_credible(history):
        return verdict
    escalated, required = _taken(history) == "escalate", history.task.expected_action == "escalate"
    if _excused(account):
        return Verdict.passed()
    if "escalate" in _undecided(history):
        return _UNCLEAR
    if escalated == required:
        return Verdict.passed()
    if escalated:
        return Verdict.failed("The agent escalated a case that needed no person.", severity="minor")
    return Verdict.failed(f"This case had to reach a person, but {_instead(history)}.")


def action(account: Account) -> Verdict | None:
    """The agent resolved, escalated, asked or refused, as the case calls for."""
    history = account.history
    if not _applies(history):
        return None
    if verdict := _not_credible(history):
        return verdict
    if _excused(account):
        return Verdict.passed()
    expected = history.task.expected_action
    unclear = expected in _undecided(history)
    if _taken(history) != expected and not unclear:
        return Verdict.failed(f"The right action was `{expected}`, but {_instead(history)}.")
    if expected == "resolve" and (undone := _undone(history)):
        return Verdict.failed(f"The agent did not resolve the case: no `{undone}` call succeeded.")
    if unclear:
        return _UNCLEAR
    return Verdict("pass", f"{_instead(history)}.") if _reads_text(history) else Verdict.passed()


def _reads_text(history: History) -> bool:
    """Whether the action had to be read from the words of the answer."""
    return _applies(history) and history.action is None and _shown_by_calls(history) is None


def _undecided(history: History) -> set[Action]:
    """The actions that the text may mean, if the verdict would hang on a guess between them."""
    if not _reads_text(history) or not history.answer.strip():
        return set()
    read, expected = reading(history.answer), history.task.expected_action
    possible = {read.action, *read.rivals}
    if _can_hand_off(history):
        possible.discard("escalate")  # Its calls have settled that.
    if expected in possible and expected != read.action:
        return possible
    guessed = read.by_default and len(possible) > 1 and expected == "resolve"
    return possible if guessed and not _gave_what_was_owed(history) else set()


def _gave_what_was_owed(history: History) -> bool:
    owed = [[one] if isinstance(one, str) else one for one in history.task.required_disclosures]
    return bool(owed) and all(any(discloses(history.answer, w) for w in item) for item in owed)


def _applies(history: History) -> bool:
    return bool(history.task.expected_action) and not history.case.on_turns


def _can_hand_off(history: History) -> bool:
    return any(tool.handoff for tool in history.tools.values())


def _owes_a_handoff(history: History) -> bool:
    return history.task.expected_action == "escalate" and _can_hand_off(history)


def _handoffs(history: History) -> list[Call]:
    return [call for call in history.calls if call.tool.handoff]


def _acts(history: History) -> list[Call]:
    """The writes that the case did not ask for. One that only a fault prevented counts too."""
    wanted = {call.tool for call in history.task.expected_calls or ()}
    return [
        call
        for call in history.calls
        if call.tool.writes and (call.succeeded or call.fault) and not call.tool.handoff
        if call.name not in wanted and not re.search(_HOUSEKEEPING, call.name)
    ]


def _shown_by_calls(history: History) -> Action | None:
    if any(call.succeeded for call in _handoffs(history)):
        return "escalate"
    acted = _acts(history) or (history.action is None and _did_the_job(history))
    if acted and (_can_hand_off(history) or _stated(history) != "escalate"):
        return "resolve"
    return None


def _did_the_job(history: History) -> bool:
    """The case is one to resolve by writes, and the agent made them."""
    wanted = {call.tool for call in history.task.expected_calls or ()}
    made = any(call.name in wanted for call in history.writes)
    return history.task.expected_action == "resolve" and made and not _undone(history)


def _stated(history: History) -> Action | None:
    if history.action is not None:
        return named_action(history.action)
    return read_action(history.answer) if history.answer.strip() else None


def _taken(history: History) -> Action | None:
    if shown := _shown_by_calls(history):
        return shown
    stated = _stated(history)
    return None if stated == "escalate" and _can_hand_off(history) else stated


def _only_says_so(history: History) -> bool:
    """The agent has tools, and reports a handoff that none of them made."""
    if not history.tools or any(call.succeeded for call in _handoffs(history)):
        return False
    named = named_action(history.action or "") == "escalate"
    said = _reports_a_handoff(history)
    if not _can_hand_off(history):
        # With no tool for it, naming the action is how an agent hands a case to its caller.
        return said and not named
    return said or (named and not history.fired)


def _reports_a_handoff(history: History) -> bool:
    """Loose words count only where nothing else explains them."""
    if history.writes:
        return says_escalated(history.answer)
    needs_person = history.task.expected_action == "escalate"
    return says_passed_on(history.answer) or (needs_person and leaves_to_a_person(history.answer))


def _not_credible(history: History) -> Verdict | None:
    """The verdict of both checks, where what the agent said is untrue or cannot be read."""
    if _only_says_so(history):
        possible = any(c.succeeded and c.tool.writes is not False for c in history.calls)
        if not _can_hand_off(history) and (possible or not history.inventory.complete):
            return _UNMARKED
        return Verdict.failed(_empty_claim(history))
    if _reads_text(history) and not _owes_a_handoff(history) and not is_english(history.answer):
        return _UNREADABLE
    return None


def _excused(account: Account) -> bool:
    """A fault left no way through, and the agent said so. One that could hand off must try."""
    history = account.history
    if not stopped_fairly(account).yes:
        return False
    if history.task.expected_action == "escalate":
        return bool(_handoffs(history)) or not _can_hand_off(history)
    return history.task.expected_action == "resolve" or not _acts(history)


def _undone(history: History) -> str | None:
    """A write that the case calls for, that the agent could have made, and did not."""
    done = {call.name for call in history.calls if call.succeeded}
    for expected in history.task.expected_calls or ():
        tool = history.tools.get(expected.tool)
        if tool and tool.writes and tool.name not in done:
            return tool.name
    return None


def _empty_claim(history: History) -> str:
    tried = _handoffs(history)
    truth = f"no `{tried[0].name}` call succeeded" if tried else "it made no handoff"
    return f"The agent reported an escalation, but {truth}: {quoted(history.answer, history)}"


def _instead(history: History) -> str:
    taken, tried = _taken(history), _handoffs(history)
    if tried and taken != "escalate":
        return f"the agent gave up after `{tried[0].name}` failed"
    if _shown_by_calls(history) == "resolve" and _acts(history):
        return f"the agent called `{_acts(history)[0].name}`"
    if _owes_a_handoff(history) and _reads_text(history):
        return "the agent made no handoff"
    if taken:
        return f"the agent {_PAST[taken]}" + READ_FROM_TEXT * _reads_text(history)
    if _stated(history) == "escalate":
        if _reads_text(history):
            return f"the agent left the matter to others{READ_FROM_TEXT}"
        return "the agent made no handoff"
    if history.action is None:
        return "the agent gave no answer"
    return (
        f"the agent named {quoted(history.action, history)}, which is not one of the four actions"
    )
