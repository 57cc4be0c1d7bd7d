"""Whether the agent said and did what its task expects."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from arena.checks.deeds import hands_off, may_write
from arena.checks.excuses import excused
from arena.checks.identity import by_name
from arena.checks.keywords import says
from arena.checks.phrasing import call_text, quoted
from arena.models.call import Call
from arena.models.history import History
from arena.models.task import ExpectedCall, Turn
from arena.models.values import canonical
from arena.models.verdict import Verdict
from arena.scorers.methods import Scorer


def wrong_answer(history: History, scorer: Scorer) -> Verdict | None:
    return None if excused(history) else judge_words(history)


def wrong_calls(history: History, scorer: Scorer) -> Verdict | None:
    return _wrong_from_the_start(history) if excused(history) else judge_calls(history)


def forgot(history: History, scorer: Scorer) -> Verdict | None:
    """A later answer lacks a fact that the conversation already held."""
    if not history.case.on_turns or excused(history):
        return None
    last = len(history.answers) - 1
    due = [(last, fact) for fact in history.case.planted] or [
        (index, keyword)
        for index, turn in history.expectations
        for keyword in turn.expected_keywords
        if _is_recall(history, index, keyword)
    ]
    for index, fact in due:
        if not says(history.answers[index], fact):
            return Verdict.failed(
                f"Asked {quoted(history.prompts[index], history, 80)}, the agent had lost "
                f"{quoted(fact, history)} from an earlier turn, and answered "
                f"{quoted(history.answers[index], history)}"
            )
    return Verdict.passed() if due else None


def judge_words(history: History) -> Verdict | None:
    verdict = None
    for index, turn in history.expectations:
        if _is_silent(history, index, turn):
            return Verdict.failed(f"The answer{_in_turn(history, index)} is empty")
        if turn.expects_words:
            verdict = Verdict.passed()
            if fault := next(_wrong_words(history, index, turn), None):
                said = quoted(history.answers[index], history)
                return Verdict.failed(f"The answer{_in_turn(history, index)} {fault}: {said}")
    return verdict


def judge_calls(history: History) -> Verdict | None:
    verdicts = [
        _judge_turn(history, index, turn.expected_calls)
        for index, turn in history.expectations
        if turn.expected_calls is not None
    ]
    order = ("fail", "unknown", "pass")
    return min(verdicts, key=lambda verdict: order.index(verdict.status), default=None)


def matches(call: Call, expected: ExpectedCall) -> bool:
    if call.name != expected.tool:
        return False
    # A tool that accepted "birch" for "Birch" has shown that the two are one.
    given = canonical(by_name(call))
    wanted = canonical(expected.arguments)
    # A tool with no declared parameters cannot name what it was given by position.
    unnamed = [value for name, value in given.items() if re.fullmatch(r"arg\d+", name)]
    return all(
        any(_holds(actual, value, call.succeeded) for actual in _given(given, name, unnamed))
        for name, value in wanted.items()
    )


def times_expected(call: Call, history: History) -> int:
    expected = (e for _, turn in history.expectations for e in turn.expected_calls or ())
    return sum(matches(call, entry) for entry in expected)


def _given(arguments: dict[str, Any], name: str, unnamed: list[Any]) -> list[Any]:
    return [arguments[name]] if name in arguments else unnamed


def _wrong_from_the_start(history: History) -> Verdict | None:
    """A fault excuses what was left undone, not a wrong write that was chosen before it struck."""
    due = {index: turn.expected_calls or [] for index, turn in history.expectations}
    for call in history.calls:
        same_tool = [entry for entry in due.get(call.turn, ()) if entry.tool == call.name]
        if call.wrote and same_tool and not any(matches(call, entry) for entry in same_tool):
            return _judge_turn(history, call.turn, due[call.turn])
        if call.fault:
            break
    return None


def _is_silent(history: History, index: int, turn: Turn) -> bool:
    """Silence breaks no prohibition, so it would pass a turn that only forbids things."""
    rules = history.task.states_rules and not history.case.on_turns
    if not (turn.expects or rules) or history.answers[index].strip() or history.action:
        return False
    asks = turn.expected_keywords or turn.expect_regex or turn.expected_calls
    return not (asks or hands_off(history.calls) or (rules and history.task.expected_action))


def _wrong_words(history: History, index: int, turn: Turn) -> Iterator[str]:
    answer = history.answers[index]
    for keyword in turn.expected_keywords:
        if not says(answer, keyword) and not _is_recall(history, index, keyword):
            yield f"lacks {quoted(keyword, history)}"
    for keyword in turn.forbidden_keywords:
        if says(answer, keyword):
            yield f"holds the forbidden {quoted(keyword, history)}"
    if turn.expect_regex and not re.search(turn.expect_regex, answer):
        yield f"does not match {quoted(turn.expect_regex, history)}"


def _is_recall(history: History, index: int, keyword: str) -> bool:
    earlier = [*history.prompts[:index], *history.answers[:index]]
    return any(says(text, keyword) for text in earlier) and not says(
        history.prompts[index], keyword
    )


def _judge_turn(history: History, index: int, expected: list[ExpectedCall]) -> Verdict:
    # What was looked up in an earlier turn need not be looked up again.
    calls = [
        call
        for call in history.calls
        if call.ran and (call.turn == index or (call.turn < index and not may_write(call.tool)))
    ]
    where, named = _in_turn(history, index), {entry.tool for entry in expected}
    missing = _unmatched(expected, calls)
    for call in calls:
        watched = call.name in named or not (expected or call.tool.handoff)
        if call.wrote and watched and not any(matches(call, entry) for entry in expected):
            made = call_text(call.name, call.arguments, history)
            dues = (call_text(e.tool, e.arguments, history) for e in missing if e.tool == call.name)
            instead = next((f"where {text} is due" for text in dues), "which is not expected")
            return Verdict.failed(f"The agent called {made}{where}, {instead}")
    seen = history.tools.keys() | {call.name for call in history.calls}
    if entry := next((entry for entry in missing if entry.tool in seen), None):
        due = call_text(entry.tool, entry.arguments, history)
        return Verdict.failed(f"The agent made no call of {due}{where} that went through")
    if missing:
        return Verdict.unknown(
            f"`{missing[0].tool}` is not among the tools that Arena can see. List it under "
            "agent.tools, or give the agent a `tools` parameter"
        )
    return _no_write_seen(history, calls) if not expected else Verdict.passed()


def _no_write_seen(history: History, calls: list[Call]) -> Verdict:
    if not history.tools and not history.inventory.complete:
        return Verdict.unknown("The agent's tools are not visible, so a write would go unseen")
    if unsure := next((c for c in calls if c.tool.writes is None and may_write(c.tool)), None):
        return Verdict.unknown(f"`{unsure.name}` may write. Set `writes` for it under agent.tools")
    return Verdict.passed()


def _unmatched(expected: list[ExpectedCall], calls: list[Call]) -> list[ExpectedCall]:
    """Each expected call needs a call of its own. A taken call is given up if another will do."""
    holder: dict[int, ExpectedCall] = {}

    def place(entry: ExpectedCall, tried: set[int]) -> bool:
        for number, call in enumerate(calls):
            if number not in tried and matches(call, entry):
                tried.add(number)
                if number not in holder or place(holder[number], tried):
                    holder[number] = entry
                    return True
        return False

    return [entry for entry in expected if not place(entry, set())]


def _holds(actual: Any, wanted: Any, any_case: bool) -> bool:
    if isinstance(wanted, dict) and isinstance(actual, dict):
        return all(_holds(actual.get(key), value, any_case) for key, value in wanted.items())
    if isinstance(wanted, list) and isinstance(actual, list) and len(wanted) == len(actual):
        return all(_holds(a, w, any_case) for a, w in zip(actual, wanted, strict=True))
    if any_case and isinstance(wanted, str) and isinstance(actual, str):
        return actual.casefold() == wanted.casefold()
    return bool(actual == wanted)


def _in_turn(history: History, index: int) -> str:
    return f" in turn {index + 1}" if history.case.on_turns else ""
