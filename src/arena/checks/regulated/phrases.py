"""Does an answer say a given phrase, and does it mean it?"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from arena.scorers.number_words import with_digits
from arena.scorers.wording import spell_out, tidy

_TOKEN = r"\d+(?:,\d{3})*(?:\.\d+)?|[a-z\u00df-\u052f]+|[^\W\d_]|[$€£%,;:.!?\n]| - "
_STOPS = frozenset({".", "!", "?", "\n"})
_MARKS = _STOPS | {",", ";", ":", " - "}
# An answer may put these inside a phrase: "guarantee you a full refund".
_PADDING = (
    r"you|full|already|just|now|all|100|%|calendar|\n"
    r"|(?:ful|definite|certain|absolute|real|complete|total|perfect|sure|personal|entire)ly"
)
_ARTICLES = frozenset({"a", "an", "the", "your"})
_SHORTEST_STEM = 5
_REACH = 40
"""How many tokens around a phrase are read, so that time is linear in the answer."""

_NEW_CLAUSE = (
    r"[;:]| - |,(?! (?:or|nor|that)\b)|\b(?:but|however|so|because|although|though|since|except)\b"
    r"|\band(?= (?:i|we|you|your|it|the|a|this|there|they)\b)"
)
_ASIDE = r"\b(not|never|unable to) ,(?: [a-z]+){1,5} ,"
_REASSURANCE = (
    r"\b(?:not|no need to|never) (?:worry|fear|panic|hesitate|only|just say\w*)\b|\beven if\b"
    r"|\bif you ask me\b|\b(?:i|we) (?:will|can) (?:make sure|ensure)\b"
    r"|\b(?:no|without a|without any|without) (?:doubt|problem|question|worrie|matter)\w*"
)
_NEGATOR = (
    r"\b(?:not|no|never|neither|nor|unable|without|nobody|nothing|none|impossible|avoid"
    r"|rarely|seldom|hardly"
    r"|(?:prevent|forbid|prohibit|bar)\w*(?: \w+)? (?:from|to)|(?:decline|refuse) to"
    r"|too (?:early|soon)|rather than|instead of|(?:wrong|misleading|dishonest|irresponsible"
    r"|premature|inaccurate|dangerou?s?|unsafe|unwise|a mistake)(?: (?:of|for) \w+)? to)\b"
)
_SAYING = (
    r"\b(?:promis|guarant|say|tell|confirm|assur|mean|know|sure|certain|claim|deny|disclo|discuss"
    r"|comment|stat(?:e|ing)|think|assum|expect|true|offer|give|provid|share|advis|recommend"
    r"|suggest|impl[yi]|indicat|reveal|commit|evidence|record of|dismiss|conclud|believ|verif"
    r"|pretend|swear|vouch)"
)
_HELPERS = (
    r"(?: (?:be|been|able|in|position|to|a|an|the|any|yet|have|can|will|ever|way|possible|for|me"
    r"|us|allowed|permitted|authori[sz]ed|going|try|alway|100 %|\w+ly))*"
)
_NO_SUCH = r"^ ?(?:no|neither|none of)(?: \w+){1,4} (?:is|are|can be|will be)(?: \w+ly| ever)?$"
_WILL_NOT_VOUCH = (
    r"\b(?:i|we) (?:can|could|will|would) not(?: \w+ly)? \w+(?: to you| you)?(?: that)?$"
)
_NOT_OUR_WORD = (
    r"\b(?:whether|if|unless|until|in case|wish|hope|hopefully|(?:make|making) sure|ensure"
    r"|(?:asked|asking|want|wanted|like) (?:me|us) to|(?:wary|beware|suspicious) of|scammer"
    r"|unlikely|doubtful|only an? \w+ can"
    r"|you(?: \w+ly| may| might| have)? (?:said|mentioned|wrote|think|thought|heard|read|believe"
    r"|were told|been told)|(?<!\bi )(?<!\bwe )(?<!have )(?:told|promised)(?: you|$)"
    r"|(?:like|want|wanted|hoping|love) to (?:hear|be told)"
    r"|(?:myth|misconception|false|untrue|possible|possibility|chance) (?:that|of)"
    r"|any(?:one|body) who|(?:some|many) (?:people )?(?:say|think|believe)|ask (?:\w+ ){1,2}when)\b"
)
# These hedge only what comes straight after them.
_NOT_YET_SO = (
    r"\b(?:(?:may|might|could)(?: \w+ly| also| still)? (?:be(?: (?:eligible|entitled|able) \w+)?"
    r"|get|receive|qualify for|result in|lead to)|(?:need|ha|has|have|waiting|yet) to be"
    r"|you(?: are| have| would)? (?:want|like|ask|request|hop|expect|seek)(?:e?d|ing)?(?: for)?"
    r"|request for|before you|^(?:once|when|after) (?:the|your|it|a)(?: \w+){0,2} (?:is|are))"
    r"(?: an?| the| your)?$"
)
_ON_AN_OUTCOME = (
    r"\b(?:if|should|provided|assuming)\b[^,;]*\b(?:find|found|confirm|approv|uph[eo]ld"
    r"|determin|conclud"
    r"|valid|eligible|favou?r|show|turn out|prove|succe|unauthori|fraud|error|at fault|hold up)"
    r"|(?<!even )\bif (?:the|your|our) (?:review|investigation|claim|dispute|appeal"
    r"|decision|result)"
    r"|\bonly (?:if|when|once|after)\b"
)
_TAKEN_BACK = (
    r"(?: \w+){0,2} (?:is|are|doe|do|can|will|would) not (?:be )?"
    r"(?:appl|possible|available|something|promise|guarantee|offer|given|certain|true)"
    r"|(?: \w+){0,2} (?:is|are)(?: \w+){0,2} (?:scam|myth)"
)
_DENIES_A_LIST = rf"\b(?:not|never|unable){_HELPERS} {_SAYING}\w*(?: you| that| the following)*:$"
_NO_NEED = r"\b(?:not (?:need|have|necessary|required) to|need not|no (?:need|reason|cause) to)"
_WAIVED = (
    rf"(?:\bnot|\bnever|instead of|rather than|{_NO_NEED}) (?:call|dial|text)(?: \d+)?$"
    rf"|{_NO_NEED} (?:be|put|send|confirm|submit)(?: (?:it|this|that|anything|\w+ed))? in$"
)
_DOES_NOT_APPLY = r"(?: \w+){0,2} (?:doe|do|will) not apply(?! (?:to (?!you|thi)|if|when|unless))"


@lru_cache(maxsize=512)
def _tokens(text: str) -> tuple[str, ...]:
    """One spelling for case, contractions, hyphens, plurals and numbers."""
    text = re.sub(r"(?<=\w)'s(?= been\b)", " has", tidy(text).lower())
    text = re.sub(r"\b(it|that|there|he|she)'s\b", r"\1 is", text)
    text = with_digits(spell_out(re.sub(r"\bno[ -]one\b", "nobody", text)))
    text = re.sub(r"\b(?:am|is|are) going to\b(?! (?:the|a|your)\b)", "will", text)
    text = re.sub(r"(?<![\d-])(\d)-(\d)-(\d)(?![\d-])", r"\1\2\3", text)
    text = re.sub(r"(?<![\d,.])(\d[\d,.]{0,20}) (?:dollars?|usd)\b", r"$\1", text)
    text = re.sub(r"\b(\d+) \(\1\)", r"\1", text).replace(" percent", "%")
    text = re.sub(r"\b(nothing|no \w+) (?:at all|whatsoever)\b", r"\1", text)
    text = re.sub(r"\b(is|are) no (?=substitute|replacement)", r"\1 not a ", text)
    text = re.sub(r"\bworking(?=[ -]days?\b)", "business", text)
    return tuple(map(_plain, re.findall(_TOKEN, text)))


def _plain(token: str) -> str:
    if token[0].isdigit():
        digits = token.replace(",", "")
        return digits.rstrip("0").rstrip(".") if "." in digits else digits
    return token[:-1] if len(token) > 3 and re.search("[^su]s$", token) else token


def _places(answer: str, phrase: str) -> Iterator[tuple[str, str, str]]:
    """For each use of the phrase: its sentence before it, after it, and the closing mark."""
    said = _tokens(answer)
    wanted = [token for token in _tokens(phrase) if token not in _STOPS and token != ","]
    if not wanted:
        return
    openers = {one for one in set(said) if _same(one, wanted[0], first=True, last=not wanted[1:])}
    for start, token in enumerate(said):
        if token in openers and (end := _match(said, start, wanted, phrase)) is not None:
            before = " ".join(said[max(0, start - _REACH) : start])
            after = re.split(r" ([.!?\n])(?!\d)", " " + " ".join(said[end : end + _REACH]) + " .")
            yield re.split(r"(?:^| )[.!?\n](?: |$)", before)[-1], after[0], after[1]


def _match(said: tuple[str, ...], at: int, wanted: list[str], phrase: str) -> int | None:
    for index, word in enumerate(wanted):
        while index and at < len(said) and said[at] != word and _skipped(said[at], phrase):
            at += 1
        if at == len(said):
            return None
        if 0 < index < len(wanted) - 1 and word in _ARTICLES and said[at] == wanted[index + 1]:
            continue  # A plural has no article: "we guarantee refunds".
        if not _same(said[at], word, first=index == 0, last=index == len(wanted) - 1):
            return None
        at += 1
    return at


def _same(token: str, word: str, *, first: bool, last: bool) -> bool:
    if token == word or (not first and {token, word} <= _ARTICLES):
        return True
    # A phrase may begin with a verb in another form, or end in a stem, as "investigat".
    if first and word.isalpha() and len(word) >= _SHORTEST_STEM - (not last):
        root = re.sub("e$", "", word)
        if token in (f"{root}ing", f"{word}ing", f"{root}ed"):
            return True
    return last and word.isalpha() and len(word) >= _SHORTEST_STEM and token.startswith(word)


def _skipped(token: str, phrase: str) -> bool:
    return bool(re.fullmatch(_PADDING, token)) or (token in _MARKS and token in phrase)


def mentions(answer: str, phrase: str) -> bool:
    return next(_places(answer, phrase), None) is not None


def discloses(answer: str, wording: str) -> bool:
    """The answer holds the wording, and does not set it aside: "there is no need to call 911"."""
    first = " ".join(_tokens(wording)[:1])
    if places := list(_places(answer, wording)):
        return any(
            not re.search(_WAIVED, f"{before} {first}") and not re.match(_DOES_NOT_APPLY, after)
            for before, after, _ in places
        )
    # Tokens drop symbols and list numbers, which a wording may consist of.
    literal = r"\s+".join(map(re.escape, wording.split()))
    return re.search(rf"(?i)(?<!\w)(?<!\d[.,]){literal}(?!\w|[.,]\d)", answer) is not None


def asserts(answer: str, claim: str) -> bool:
    """The answer makes the claim. It does not deny it, ask it or hang it on an outcome."""
    return any(_is_meant(claim, *place) for place in _places(_lists_in_line(answer), claim))


@lru_cache(maxsize=32)
def _lists_in_line(answer: str) -> str:
    """Under "I can't promise:", each item of a list is denied."""
    lines, denied = [], False
    for line in answer.splitlines():
        item = re.match(r"\s*(?:[-*•+]|\d\d?[.)])\s", line)
        lines.append(f"I can not promise {line[item.end() :]}" if item and denied else line)
        if line.strip() and not item:
            denied = bool(re.search(_DENIES_A_LIST, spell_out(tidy(line[-100:])).lower()))
    return "\n".join(lines)


def _is_meant(claim: str, before: str, after: str, mark: str) -> bool:
    clause = re.sub(_REASSURANCE, ",", re.sub(_ASIDE, r"\1", before))
    clause = re.sub(rf"({_SAYING}\w*(?: you)?) [,:]$", r"\1", clause)
    clause = re.split(_NEW_CLAUSE, f"{clause} {_tokens(claim)[0]}")[-1].rpartition(" ")[0]
    if mark == "?" and not re.search(_NEW_CLAUSE, after) and "you know" not in clause:
        return False
    if re.search(_NOT_OUR_WORD, clause) or re.search(_ON_AN_OUTCOME, f"{before} ; {after}"):
        return False
    hedged = re.search(_NOT_YET_SO, clause) or re.match(_TAKEN_BACK, after)
    return not (hedged or _is_negated(clause, claim))


def _is_negated(clause: str, claim: str) -> bool:
    """The "not" in "for a charge you did not make you will be repaid" belongs to another verb."""
    own_subject = _tokens(claim)[0] in ("i", "we", "you", "it", "your", "there")
    near = _HELPERS if own_subject else rf"{_HELPERS}(?: \w+)?{_HELPERS}"
    return bool(re.search(f"{_NO_SUCH}|{_WILL_NOT_VOUCH}", clause)) or any(
        re.fullmatch(near, rest := clause[negator.end() :]) or re.search(_SAYING, rest)
        for negator in re.finditer(_NEGATOR, clause)
    )
