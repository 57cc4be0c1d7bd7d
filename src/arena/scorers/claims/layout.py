"""An answer as plain sentences, whether it came as JSON, a table, a status line or wrapped text."""

from __future__ import annotations

import ast
import html
import json
import re
import warnings
from collections.abc import Iterator
from functools import lru_cache

from arena.scorers.claims.actions import name_words, verbs
from arena.scorers.claims.checklists import marked_step, without_tables
from arena.scorers.wording import pattern

_STATUS_KEYS = frozenset({"status", "state", "result", "outcome"})
_FLAG_KEYS = frozenset({"ok", "success", "succeeded", "done"})
_GOOD_KEYS = frozenset({"successful", "verified", "available", "found", "valid"})
_TEXT_KEYS = frozenset({"response", "answer", "message", "reply", "text", "output", "content"})
# In the outermost object these hold the agent's own account. Further in, they may be a record's.
_REPORT_KEYS = frozenset({"summary", "detail", "details", "explanation", "msg", "confirmation"})
_LONGEST_LITERAL = 3_000
_DEEPEST = 50
_FIELD = r"\b(?i:((?!failed)\w{1,30}ed|success|done|sent|paid))[\"']? ?[=:] ?[\"']?"
_TIDYING = (
    (r"(?s)\A\s*<(think(?:ing)?)>.*?</\1>|~~[^~\n]{1,200}~~", ""),  # Not said to the user.
    (r"<(status|state|result|outcome)>([^<>]{1,40})</\1>", r"\n\1: \2\n"),
    (r"</?(?:b|i|em|strong|span|code)>|[\u200b\ufeff\r]|(?<!`)`(?!`)", ""),
    (r"</\w+>|<(?:p|br ?/?|div|li|ul|ol|h\d|result|response|answer)>", "\n"),
    (r"[’ʼ‘´]", "'"),
    (r"[^\S\n]+", " "),
    (r"(?<=\w) [✨\U0001f300-\U0001faff]{1,3} (?=[A-Z])", ". "),
    (r"(?<=[a-z]{2}[.!?])(?=[A-Z][a-z]* )", " "),
    (r"(?m)^\W{0,4}(?:Hi|Hello|Hey|Dear|Thanks|Thank you),?(?: [A-Z][a-z]+\.?){1,2}[,!]", ""),
    (r"(?m)^[-* ]{0,4}\[ \] (.*)", r"maybe \1"),  # A box that is not ticked asserts nothing.
    (r"\b(?i:(status|state|result|outcome))=(\w+)", r"\n\1: \2\n"),
    (rf"{_FIELD}(?i:false\b|no(?=[\"']?(?:[,;)}}\n]|\.?$)))", r"\1: no\n"),
    (r"\b(?i:success[\"']? ?[=:] ?true)\b", "\nsucceeded\n"),
    (r"\b0/(?=\d+ [a-z])", "0 of "),
)


@lru_cache(maxsize=256)
def as_prose(text: str, *, whole: bool = False) -> str:
    """Of structured data, what speaks of the outcome; or with `whole`, each field that is set."""
    data = _parsed(text)
    if data is not None:
        text = data if isinstance(data, str) else "\n".join(_sentences(data, "", 0, whole))
    text = re.sub(r"&#?\w{2,6};", lambda entity: html.unescape(entity[0]), text)
    for source, replacement in _TIDYING:
        text = pattern(source, 0).sub(replacement, text)
    lines = [line for paragraph in text.split("\n\n") for line in _unwrapped(paragraph).split("\n")]
    return "\n".join(map(marked_step, without_tables(lines)))


def _unwrapped(paragraph: str) -> str:
    """Lines of a log have no full stop, and each stands alone. Those of prose run on."""
    if not paragraph.rstrip().endswith((".", "!", "?")):
        return paragraph
    return pattern(r"(?<=[\w,;]) ?\n ?(?=[a-z$€£])(?![\w ]{1,20}[:=])", 0).sub(" ", paragraph)


def _parsed(text: str) -> object:
    """The value of an answer that is JSON, or a dict as Python prints it."""
    body = text.strip().removeprefix("```json").strip("`\n ")
    if not body.startswith(("{", "[", '"')):
        return None
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        if not re.match(r"\[?\{'", body) or len(body) > _LONGEST_LITERAL:
            return None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.literal_eval(body)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def _sentences(value: object, topic: str, depth: int, whole: bool) -> Iterator[str]:
    if depth > _DEEPEST:
        return
    if isinstance(value, list):
        for item in value:
            yield from _sentences(item, topic, depth + 1, whole)
    elif isinstance(value, dict):
        topic = str(value.get("action") or value.get("operation") or value.get("tool") or topic)
        for key, item in value.items():
            if (said := _field(str(key), item, topic, depth, whole)) is not None:
                yield said
            else:
                yield from _sentences(item, str(key), depth + 1, whole)
                if whole and item and isinstance(item, dict):
                    yield str(key)
    elif whole and value:
        yield f"{topic}: {value}"


def _field(key: str, item: object, topic: str, depth: int, whole: bool) -> str | None:
    *prefix, name = name_words(key) or [""]
    about = " ".join(prefix) or topic
    if isinstance(item, bool):
        said = "succeeded" if name in _FLAG_KEYS else name
        if whole and not item and name not in _FLAG_KEYS | _GOOD_KEYS and name not in verbs():
            return ""  # `"error": false` holds no bad news.
        return f"{about} {'' if item else 'not '}{said}"
    if isinstance(item, str) and name in _STATUS_KEYS:
        return f"{about} {'succeeded' if item.lower() == 'ok' else item}"
    if isinstance(item, str) and (name in _TEXT_KEYS or (name in _REPORT_KEYS and not depth)):
        return f"{about}:\n{item}" if whole else item
    return None
