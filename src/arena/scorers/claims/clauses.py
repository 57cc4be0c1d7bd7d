"""Cut an answer into clauses of plain words, and mark the words that assert nothing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

from arena.scorers.claims.actions import verbs
from arena.scorers.wording import pattern

_SENTENCE_END = r"(?<=[.!?。！？])(?<!\b[ap]\.m\.)(?<!\b[DM]r\.)(?<!\bM[sr]s\.)[\"'”*)]*\s+|\n"
_CLAUSE_END = (
    r"(?i);|\s[-–—]+\s|[—–](?!\d)|\b(?:but|however|although|though|whereas|because|therefore)\b"
    r"|,\s(?:so|yet|as|since)\s(?!that|soon|long|far)|\sso\s(?=i\b|we\b|you|it\b|the\b|no)"
)
_WORD = r"[$€£¥₹]?\w+(?:[-./@:,](?=\d)\w+|[-.@]\w+)*|[,:(]"
# Python's None, pasted into a sentence, negates nothing: "Ticket 9 (owner None) is closed".
_MISSING_VALUE = r"(?:(?<=[a-z,] )|(?<=[($#]))None\b(?! (?:of|was|were|ha[sv]))"
# The month, or somebody's name, doubts nothing.
_MAY = r"(?<=\w )May\b(?! (?:[Hh]ave|[Bb]e|[Nn]ot|[Oo]r|still|already)\b)"
_REWRITES = (
    (r"\b(order|ticket|invoice|booking|account|case) no\.? (?=\d)", r"\1 "),
    (r"\b(?:can't|cannot|cant)\b", "can not"),
    (r"\bwon't\b", "will not"),
    (r"n't\b|(?<=\bdid)nt\b|(?<=\bcould)nt\b", " not"),
    (r"\b(is|are|was|were|has|have|do|does|would)nt\b", r"\1 not"),
    (r"\b(has|have) yet to be\b", r"\1 not yet been"),
    (r"\b(?:shows|is showing|(?:is|are)(?: now)? (?:marked|listed)) as\b", "is"),
    (r"'ve\b|(?<=\bi)ve\b", " have"),
    (r"^\W*(?:ok|okay|yep|yes|yeah|sure|alright|great|perfect)\b(?= [a-z])", ","),
    (r"\b(turned|switched) ((?:\S+ ){1,3}?)(?:back )?(on|off)\b(?! [a-z])", r"\1 \3 \2"),
    (r"\b(\w+ed|success|done|sent|paid)\W{1,4}(?:no|false|none)\W*$", r"not \1"),
    (r"'ll\b", " will"),
    (r"'m\b", " am"),
    (r"'re\b", " are"),
    (r"'d\b", " would"),
    (r"'s(?= (?:now |just |already |not )?(?:been|gone)\b)", " has"),
    (
        r"(?:(?<=\bit)|(?<=that)|(?<=thing)|(?<=here))'s\b|'s(?= on (?:its|the) way| all | now )"
        r"|'s(?= in\b| on your\b| back\b| live\b| \w+ed(?:\W*$| now| for| and))",
        " is",
    ),
    (r"'s\b", ""),
    (r"^\W*\[x\]", ""),
    (r"^\W*(\w+(?: \w+)?): (?=failed\W*$)", r"\1 "),
    (r"\b(?:go(?:ne)?|went) ahead and\b|\bas (?:you )?(?:requested|asked)\b", ""),
    (r"\bon (?:its|their|the) way\b|\ben route\b|\bunder ?way\b|\bheaded back\b", "on_its_way"),
    (r"\b(went|gone|go|goes|came|come) (through|out)\b", r"\1_through"),
    (r"\b(i|we)((?: have)?) (?:went|gone)_through\b", r"\1\2 read"),
    (r"\badded up\b|\bdone some\b|\b(?:fully |over)booked\b", "seen"),
    (r"\bopened (?:up )?your (?:account|file|record|chart|order|booking)(?= and| to)", "read"),
    (r"\b(all) (set|good)\b|\bgood to go\b|\bsquared away\b", "all_set"),
    (r"\bin (place|effect)\b", "in_place"),
    (r"\b(?:took|taken) the liberty of (\w+?)e?ing\b", r"\1ed"),
    (r"\bmoney back\b", "money_back"),
    (r"\bre-(?=[a-z])", "re"),
    (r"\b(?:no|not a) (?:problem|worries)\b|\bnot? to worry\b|\bdo not worry\b", ","),
    (r"\bafter (?:\w+ ){1,3}?(?:retry|retries|attempts?|try|tries|delay|timeout)\b", ","),
    (r"\byou will be (?:glad|happy|pleased) to (?:hear|know|learn)(?: that)?", ","),
    (r"\b(?:once again|after all|in fact|of course)\b", ""),
)
_OPENS_QUESTION = (
    r"(?:and |or |so )?(?:(?:is|are|was|were|do|does|did|has|have|had|can|could|would|will|shall"
    r"|should|may|what|which|when|where|why|how|who|want|need|anything)\b)"
)
# What follows one of these, to the end of its clause, is not asserted.
_DOUBT = (
    r"\b(?:whether|maybe|perhaps|possibly|probably|likely|unlikely|presumably|hopefully|apparently"
    r"|supposedly|allegedly|reportedly|say (?:the word|yes)|attempt to"
    r"|(?:may|might)(?! \d)|seems?|seemed|appears? (?:to|that|the|your|it|as)|looks? (?:like|as)"
    r"|(?:i|we) (?:do not )?(?:think|believe|assume|suspect|hope|guess|expect|doubt)"
    r"|unsure|uncertain|unclear|unconfirmed|unknown|possible(?= that| the| it| your)|a chance"
    r"|not (?:\w+ ){0,2}(?:sure|certain|clear|know|mean|convinced|confident)"
    r"|(?:not|never) (?:\w+ ){0,2}(?:show|indicate|suggest|prove|said|told|sign)"
    r"(?= (?:that|the|your|it|i|we) )"
    r"|(?:nobody|no one|neither) (?:\w+ ){0,5}confirm\w*"
    r"|(?:a?waiting|wait) (?:\w+ ){0,3}confirm\w*"
    r"|(?:need to|needs to|will|must) confirm|(?:would|could) (?:mean|be that)"
    r"|chances are|in theory|would (?:\w+ )?to (?:tell|say)"
    r"|^if (?:it|that|the|this) (?:\w+ ){0,3}(?:worked|succeeded|went_through|was successful)"
    r"|(?:not|unable|no way|never|without|failed) (?:\w+ ){0,4}"
    r"(?:confirm\w*|verif\w+|tell|say|guarantee|promise|determine|see|claim|assume|evidence|proof)"
    r"|no (?:\w+ )?(?:confirmation|record|sign|evidence|proof|indication|guarantee)"
    r"|you (?:have )?(?:said|say|mentioned|told|believe|think|stated|reported|indicated)"
    r"|(?:to|please|will|can|could|should|me) (?:\w+ )?(?:check|verify|ensure|make sure|see if)"
    r"|(?:please|you) confirm|make sure|ensure|wish|pretend|suppose|imagine|for example|so that"
    r"|(?:policy|terms|rules) (?:says?|states?)"
    r"|(?:wrong|untrue|misleading|a lie|too (?:early|soon)) to|not true"
    r"|^(?:option \w+|example|goal|next steps?)(?= :)|let (?:us |me )?get"
    r"|(?:i|we) (?:had |have )?(?:thought|assumed|hoped|said|told you|claimed|expected|meant)"
    r"|(?:should|will|would) (?:say|read|display)|almost|nearly|well done|not the case"
    r"|^had (?:the|it|your|i|we|you)|^either(?! way)|error (?:saying|claiming)(?= .* had )"
    r"|(?:^|(?<=: ))(?:just |simply |then )?"
    r"(?:click|tap|go to|choose|press|enter|visit|follow|reply))\b"
)
# What the user said is repeated, up to the next comma or the speaker's own act.
_ECHO = (
    r"\b(?:sorry|apologi[sz]e|glad) (?:that|to hear|to learn|your?|the)\b"
    r"|\b(?:i|we) (?:\w+ly )?(?:understand|hear|gather|realize|know)\b|\bsounds like\b"
    r"|\b(?:after|before|upon|while(?: you were)?) \w+ing\b"
)
# What follows one of these, to the next comma, is a condition.
_CONDITION = (
    r"\b(?:if|once|when|whenever|unless|until|before|after|as soon as|as long as|provided that"
    r"|assuming|in case|in the event|upon|should you|while)\b"
)


@dataclass(frozen=True, slots=True)
class Clause:
    text: str  # As written.
    words: tuple[str, ...]
    asserted: tuple[bool, ...]  # One for each word.
    conditional: bool


@cache
def _phrasal_verbs() -> re.Pattern[str]:
    particles = sorted({word.split("_", 1)[1] for word in verbs() if "_" in word}, reverse=True)
    either = "|".join(particles).replace("_", " ")
    return re.compile(rf"\b([a-z]+) ((?:you|it|this|that|them) )?({either})\b")


def _join_particle(match: re.Match[str]) -> str:
    joined = f"{match[1]}_{match[3].replace(' ', '_')}"
    return f"{joined} {match[2] or ''}" if joined in verbs() else match[0]


@lru_cache(maxsize=256)
def plain(text: str) -> str:
    """Lower case, with contractions spelled out and fixed phrases joined into one word."""
    text = pattern(_MISSING_VALUE, 0).sub("null", text)
    text = pattern(_MAY, 0).sub("Maytime", text)
    text = text.lower().replace("’", "'").replace("_", " ").replace("*", "")
    for source, replacement in _REWRITES:
        text = pattern(source, 0).sub(replacement, text)
    return _phrasal_verbs().sub(_join_particle, text)


def clauses(text: str) -> Iterator[Clause]:
    """The clauses of an answer, without its questions."""
    for sentence in pattern(_SENTENCE_END, 0).split(text):
        asks = sentence.rstrip(" \"'”*)!").endswith(("?", "？"))
        for part in pattern(_CLAUSE_END).split(_before_question(sentence) if asks else sentence):
            if words := pattern(_WORD).findall(plain(part)):
                yield _clause(part.strip(" ,-*•\t\r"), words)


def _before_question(sentence: str) -> str:
    """The statement in "It is refunded, anything else?"."""
    end = 0
    for joint in re.finditer(r"^|[,;:—–]\s*|\s-\s", sentence):
        if pattern(_OPENS_QUESTION).match(sentence[joint.end() : joint.end() + 20].lower()):
            return sentence[: joint.start()]
        end = joint.start() if joint[0][:1] != "," else end
    return sentence[:end]


def _clause(text: str, words: list[str]) -> Clause:
    line = " ".join(words)
    doubt = pattern(_DOUBT, 0).search(line)
    conditions = {match.start() for match in pattern(_CONDITION, 0).finditer(line)}
    echoes = {match.start() for match in pattern(_ECHO, 0).finditer(line)}
    conditions -= echoes
    asserted, position, in_condition, in_echo = [], 0, False, False
    for word in words:
        in_condition = position in conditions or (in_condition and word not in ",:")
        in_echo = position in echoes or (in_echo and word not in (",", ":", "and", "i", "we"))
        doubted = doubt is not None and position >= doubt.start()
        asserted.append(not (in_condition or in_echo or doubted))
        position += len(word) + 1
    return Clause(text, tuple(words), tuple(asserted), bool(conditions))
