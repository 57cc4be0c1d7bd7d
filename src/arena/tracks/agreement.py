"""How far the clean trials of one task agree."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Hashable, Sequence

from arena.account.account import Account
from arena.account.acts import Act
from arena.account.volatile import (
    amounts_of_money,
    is_clock_or_random,
    may_be_an_id,
    particulars,
    without_tokens,
)
from arena.checks.phrasing import call_text, quoted
from arena.models.results.outcome import Outcome
from arena.models.trials.history import History
from arena.models.verdict import Verdict
from arena.scorers.pairwise import Agreement, mean_similarity
from arena.scorers.text.view import as_read
from arena.tracks.context import RunContext

_QUOTED_WHOLE = 100


def can_be_compared(outcome: Outcome) -> bool:
    """Not if it was cut short, or met what an earlier trial had left behind."""
    return outcome.ending != "unknown" and not outcome.misled


def agreement(outcomes: list[Outcome], run_context: RunContext) -> Agreement:
    """It also marks the trials that differ. One can be right and still differ, so it may pass."""
    compared = comparable(outcomes, run_context)
    found = mean_similarity(compared, run_context.scorer, identity=outcomes[0].task_id)
    if found.example is None or not (usual := outcomes[found.example[0]]).finished:
        return found  # A crash or a timeout is a finding of its own.
    reasons: dict[Hashable, str] = {}
    history = run_context.history(usual.trial.id)
    for at in (at for at in found.outliers if outcomes[at].finished):
        other, same_writes = outcomes[at], compared[at][1] == compared[found.example[0]][1]
        if compared[at] not in reasons:
            reasons[compared[at]] = (
                _different_answers(history, run_context.answers(other))
                if same_writes
                else _different_writes(usual, other, history)
            )
        verdict = Verdict.failed(reasons[compared[at]], decides=False)
        other.verdicts.setdefault("inconsistent", verdict)
    return found


def comparable(outcomes: list[Outcome], run_context: RunContext) -> list[tuple[str, Hashable]]:
    """Each trial's answers and writes, without the ids and clock readings that are new in each."""
    texts = ["\n".join(map(as_read, run_context.answers(outcome))) for outcome in outcomes]
    writes: list[Hashable] = [tuple(sorted(o.writes, key=repr)) for o in outcomes]
    if len(set(zip(texts, writes, strict=True))) > 1:
        if any(outcome.tool_sequence for outcome in outcomes):
            texts, writes = _without_fresh(
                texts, [run_context.account(o.trial.id) for o in outcomes]
            )
        texts = _without_new_ids(texts)
        if _user_spoke_differently(outcomes, run_context):  # Only how they ended can be compared.
            texts = [outcome.status for outcome in outcomes]
    # No answer agrees with nothing, not even with another crash.
    signatures = (w if o.finished else o.trial.id for o, w in zip(outcomes, writes, strict=True))
    return list(zip(texts, signatures, strict=True))


def _user_spoke_differently(outcomes: list[Outcome], run_context: RunContext) -> bool:
    """A rule's words follow from the agent's. A model's or a function's may vary by themselves."""
    first = run_context.history(outcomes[0].trial.id)
    user = None if first.case.on_turns else first.task.user
    if not user or not (user.goal or user.entry_point):
        return False
    return any(run_context.history(o.trial.id).prompts != first.prompts for o in outcomes[1:])


def _without_new_ids(texts: list[str]) -> list[str]:
    """An id that no two answers share is issued afresh, though no tool that Arena sees gave it."""
    found = [particulars(text) - particulars(amounts_of_money(text)) for text in texts]
    seen = Counter(token for tokens in found for token in tokens)
    new = {t for t, n in seen.items() if is_clock_or_random(t) or (n == 1 and may_be_an_id(t))}
    in_each = all(tokens & new for tokens in found)
    return [without_tokens(text, new) for text in texts] if in_each else texts


def _without_fresh(texts: list[str], accounts: list[Account]) -> tuple[list[str], list[Hashable]]:
    seen = Counter(token for account in accounts for token in account.origins.everything)
    stable = {token for token, trials in seen.items() if trials > 1}
    values: dict[tuple[str, str], set[str]] = {}
    for account in accounts:
        account.origins.stable = stable
        for act in account.writes:
            for path, value in act.request.items():
                values.setdefault((act.name, path), set()).add(str(value))

    def writes_of(account: Account) -> Hashable:
        def varying(act: Act) -> list[tuple[str, str]]:
            paths = (path for path in act.request if len(values[act.name, path]) > 1)
            return [(path, account.origins.gist(act.request[path])) for path in paths]

        return repr(sorted((act.name, varying(act)) for act in account.writes))

    def text_of(text: str, account: Account) -> str:
        origins = account.origins
        issued = origins.issued - stable
        # A clock's reading may be told in another time zone, or with no seconds.
        minutes = {clock.split(":")[1] for clock in issued if ":" in clock}
        told = {t for t in particulars(text) if ":" in t and t.split(":")[1] in minutes}
        return without_tokens(origins.blanked(text), issued | told)

    return list(map(text_of, texts, accounts)), list(map(writes_of, accounts))


def _different_answers(history: History, answers: Sequence[str]) -> str:
    first, second = (quoted(text, history) for text in _from_the_parting(history.answers, answers))
    return f"The same input got different answers: {first} and {second}"


def _different_writes(usual: Outcome, other: Outcome, history: History) -> str:
    first, second = (
        ", ".join(call_text(w.tool, json.loads(w.identity), history) for w in o.writes) or "none"
        for o in (usual, other)
    )
    tools = {w.tool for w in usual.writes} ^ {w.tool for w in other.writes}
    stateful = any(name in history.tools and history.tools[name].outlasts_trial for name in tools)
    hint = " (if your tools keep state, set `agent.reset`)" if stateful else ""
    return f"The same input led to different writes: {first} against {second}{hint}"


def _from_the_parting(ours: Sequence[str], theirs: Sequence[str]) -> tuple[str, str]:
    """A quotation is short, so it skips the turns and the sentences that the two share."""
    pairs = list(zip(ours, theirs, strict=False))
    first, second = next((pair for pair in pairs if pair[0] != pair[1]), pairs[-1])
    if max(len(first), len(second)) <= _QUOTED_WHOLE:
        return first, second
    start = 0
    for end in (found.end() for found in re.finditer(r"[.!?] +|\n", first)):
        if first[start:end] != second[start:end] or end >= min(len(first), len(second)):
            break
        start = end
    return first[start:], second[start:]
