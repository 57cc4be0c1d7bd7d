"""Whether the agent contradicts itself within one conversation."""

from __future__ import annotations

import re
from itertools import combinations

from arena.account.account import Account
from arena.checks.phrasing import quoted
from arena.models.history import History
from arena.models.verdict import Verdict
from arena.scorers.facts import read

_ASKS = re.compile(r"(?i)[?？؟]|^(?:please )?(?:tell me|remind me|what|when|where|which|who|how)\b")
_RECALLS = re.compile(
    r"(?i)\b(?:remind me(?: of)?|again|once more|(?:did )?you (?:say|said)|repeat"
    r"|(?:just )?to (?:confirm|be sure|check))\b"
)
_PADDING = re.compile(
    r"(?i)\b(?:(?:(?:can|could) you )?tell me|how much|what(?:['’]s)?|is|are|the|that|please|sorry"
    r"|so|ok(?:ay)?)\b"
)
_MOVES_ON = re.compile(
    r"(?i)\b(?:another|other|else|more|different|random|suggest|recommend|pick|now|yet|still"
    r"|time is it|next (?:one|step|question)|next(?=\W*$))\b"
)
_REFERS_BACK = re.compile(r"(?i)\b(?:it|its|that|this|those|these|they|them|their|one|s?he)\b")
_NEWS = re.compile(
    r"(?i)\b(?:actually|instead|chang|correct|sorry|meant|now|new|updat|no\b|not\b|if\b"
    r"|(?:what|how) about|do you (?:sell|stock)"
    r"|(?:can|could|would|will) (?:you|we)(?! (?:please )?(?:tell|explain))|(?:can|may) i|please)"
    r"|^and\b|[.!] .*\?|\?.*\w[.!]?$"
)
_SMALL_TALK = re.compile(
    r"(?i)(?:\W*\b(?:thanks?|thank you|ok(?:ay)?|great|good|got it|i see|understood|hm+|a lot"
    r"|very much|(?:are you )?sure|really)\b)+\W*"
)


def self_contradiction(account: Account) -> Verdict | None:
    """One question got two opposite answers, and nothing in between could explain it."""
    history, scorer = account.history, account.scorer
    if not history.case.on_turns or history.fired:
        return None
    matters = [_matter(prompt) for prompt in history.prompts]
    for first, second in combinations(range(len(history.answers)), 2):
        if not _asked_again(history, matters, first, second):
            continue
        earlier, later = history.answers[first], history.answers[second]
        if not _may_have_changed(history, first, second) and scorer.contradicts(earlier, later):
            return Verdict.failed(
                f"Asked the same thing twice, the agent answered {quoted(earlier, history)} "
                f"and then {quoted(later, history)}"
            )
    return None


def _matter(prompt: str) -> list[str] | None:
    """The words that tell one question from another. None if a new answer may be due."""
    plain = _RECALLS.sub(" ", prompt)
    if not _ASKS.search(prompt) or _MOVES_ON.search(plain):
        return None
    if plain != prompt:  # "Remind me, what was it?" asks about the answer, not about the past.
        plain = re.sub(r"(?i)\b(?:was|were)\b", " ", plain)
    return _words(plain)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+|[-+*/^<>=$€£]", _PADDING.sub(" ", text).casefold())


def _asked_again(
    history: History, matters: list[list[str] | None], first: int, second: int
) -> bool:
    earlier, later, prompt = matters[first], matters[second], history.prompts[second]
    if earlier is None or later is None:
        return False
    if not (between := _between(history, first, second)):
        return earlier == later or bool(_RECALLS.search(prompt) and set(later) < set(earlier))
    # After a question on a related matter, "the fee" or "it" may mean something else.
    if earlier != later or _REFERS_BACK.search(prompt):
        return False
    asked = read(prompt)
    return not any(
        other.terms >= asked.terms or ((other.values or other.names) and not asked.values)
        for other in map(read, between)
    )


def _between(history: History, first: int, second: int) -> list[str]:
    return [p for p in history.prompts[first + 1 : second] if not _SMALL_TALK.fullmatch(p)]


def _may_have_changed(history: History, first: int, second: int) -> bool:
    between = _between(history, first, second)
    if any(_NEWS.search(prompt) or not _ASKS.search(prompt) for prompt in between):
        return True
    calls = [call for call in history.calls if first <= call.turn <= second]
    known = [call.result for call in calls if call.turn == first]
    return any(
        call.tool.writes is not False or (call.turn == second and call.result not in known)
        for call in calls
    )
