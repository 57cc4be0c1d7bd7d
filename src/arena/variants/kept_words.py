"""Which words of a prompt noise may touch. The rest carry its facts."""

from __future__ import annotations

import re
from collections.abc import Iterable

KEPT_WORD = re.compile(
    r"no|not|never|none|nor|neither|nothing|nobody|nowhere|without|cannot|unless|except|only"
    r"|(?:ca|do|wo|is|does|did|was|were|are|have|has|should|could|would|must)nt"
    r"|nicht|nichts|kein\w*|niemals|ohne|jamais|aucune?|sans|rien|nunca|nada|jamás|ning[uú]n\w*"
    r"|niet|geen|nooit|zonder|senza|niente|nessun\w*|nenhum\w*|нельзя|никогда|ничего"
    r"|zero|one|two|three|(?:four|six|seven|nine)(?:teen)?(?:th)?|five|eight|ten|eleven|twelve"
    r"|(?:thir|fif|eigh)teen(?:th)?|(?:twen|thir|for|fif|six|seven|eigh|nine)(?:ty|tieth)"
    r"|first|second|third|fifth|eighth|ninth|tenth|eleventh|twelfth|last|next"
    r"|(?:hundred|thousand|million|billion|dozen|dollar|euro|pound|cent)s?"
    r"|half|quarter|once|twice|double|percent|today|tonight|tomorrow|yesterday|noon|midnight"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)days?|(?:hour|day|week|weekend|month|year)s?"
    r"|january|february|march|april|may|june|july|august|september|october|november|december",
    re.IGNORECASE,
)
_VERBATIM = re.compile(
    r"""```.*?(?:```|\Z)|`[^`]*`|"[^"]*"|[“„][^“”]*[“”]|«[^»]*»|「[^」]*」|\{[^{}]*\}"""
    r"""|(?<!\w)['‘](?:[^'‘’]|(?<=\w)['’](?=\w))*['’](?!\w)"""
    # Code with no fence: a line that is indented, opens a block, or ends as a statement does.
    r"""|(?m:^(?:(?:\t| {2,})\S[^\n]*|(?:def|class|for|if|while) [^\n]*:|[^\n]*[;{])$)""",
    re.DOTALL,
)
_NAMED = re.compile(
    r"(?i)\b(?:(?:user ?name|name|password|code|coupon|id|handle)(?: is| to|:)|named|username"
    r"|(?:promo|discount|coupon) code|mrs?\.?|ms\.?|dr\.?|prof\.?|st\.) +([^\W\d_]+)"
)
# "Martin needs a refill" opens with a name, and "Cancel my order" does not.
_SUBJECT = re.compile(
    r"(?!(?:Wh(?:at|ere|en|ich|o|y)|How|There|This|That|It|My|The|Please|Hello|Thanks)\b)\w+"
    r"(?:,| +(?:[A-Z][a-z]+|and|here|is|was|has|had|will|would|can|said|sent|paid|told|took|gave"
    r"|[a-z]{3,}ed|(?:need|want|owe|say|make|give|cause|ask|take|keep)s)\b)"
)
_PLAIN_WORD = re.compile(r"([^\W\d_]+)[.,!?;:]*")
_UNIT = re.compile(r"\w{1,3}|\w+s")  # After a number: "5 mg", "200 pesos".


def split(text: str) -> list[str]:
    """Words and the spaces between them."""
    return re.findall(r"\s+|\S+", text)


def fixed_places(text: str, values: Iterable[str] = ()) -> set[int]:
    """The characters of quotations, code, names that are said to be names, and the values."""
    spans = [found.span() for found in _VERBATIM.finditer(text)]
    spans += [found.span(1) for found in _NAMED.finditer(text)]
    for value in values:
        whole = re.finditer(rf"(?<!\w){re.escape(value)}(?!\w)", text, re.IGNORECASE)
        spans += [found.span() for found in whole]
    return {place for start, end in spans for place in range(start, end)}


def free_words(text: str, values: Iterable[str] = ()) -> list[int]:
    """The ordinary words, as places in `split(text)`."""
    fixed, free = fixed_places(text, values), []
    end, previous = 0, "."
    for index, piece in enumerate(split(text)):
        start, end = end, end + len(piece)
        if piece.isspace():
            continue
        word = match[1] if (match := _PLAIN_WORD.fullmatch(piece)) else ""
        opens = previous[-1] in ".!?" and word.istitle() and not _SUBJECT.match(text, start)
        is_unit = previous[-1].isdigit() and _UNIT.fullmatch(word)
        kept = is_unit or start in fixed or KEPT_WORD.fullmatch(word)
        if (word.islower() or opens) and not kept:
            free.append(index)
        previous = piece
    return free
