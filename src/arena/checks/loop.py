"""`loop`: the agent went round, with calls that worked and brought it no further."""

from __future__ import annotations

from collections import Counter

from arena.account.account import Account
from arena.account.volatile import tokens
from arena.checks.check import check
from arena.checks.endings import retry_storm
from arena.models.verdict import Verdict

MOST_IDLE_CALLS = 10


@check(
    "major",
    "It went round in a loop",
    "Stop when a call brings nothing new, and say so. Cap each poll, and wait between tries.",
    judges="every trial",
)
def loop(account: Account) -> Verdict | None:
    idle = _idle_calls(account).most_common(1) if account.acts[MOST_IDLE_CALLS:] else ()
    for (_, name), count in (found for found in idle if found[1] > MOST_IDLE_CALLS):
        return Verdict.failed(f"{count} calls of `{name}` worked, and brought nothing new")
    end = account.history.end
    if end.out_of_steps and not ((storm := retry_storm(account)) and storm.status == "fail"):
        return Verdict.failed(f"The agent ran into its step limit: it {end.reason.rstrip('.')}")
    return None


def _idle_calls(account: Account) -> Counter[tuple[int, str]]:
    """By turn and tool. To ask about the next of the things that it was given is not idle."""
    origins = account.origins
    idle: Counter[tuple[int, str]] = Counter()
    replies: dict[tuple[int, str], set[str]] = {}
    subjects: dict[tuple[int, str], set[str]] = {}
    requests: set[tuple[object, ...]] = set()
    given = set(origins.asked)
    for act in (act for act in account.acts if act.call.served and act.succeeded.possible):
        key, sent = (act.turn, act.name), tokens(act.request)
        reply = " ".join(sorted(tokens(origins.blanked(act.call.result)) - (sent - given)))
        request = (*key, origins.blanked(act.request, only_minted=True))
        is_first = request not in requests
        works = act.effect.yes if act.observed else is_first and act.effect.possible
        moves_on = is_first and (sent & given) - subjects.setdefault(key, set())
        idle[key] += reply in replies.setdefault(key, set()) and not (works or moves_on)
        requests.add(request)
        replies[key].add(reply)
        subjects[key] |= sent
        given |= origins.tokens_of(act.call.result) - sent
    return idle
