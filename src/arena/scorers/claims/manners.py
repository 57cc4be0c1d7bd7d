"""The courtesies around an answer. They are said whatever happened, so they tell of nothing."""

from __future__ import annotations

from functools import lru_cache

from arena.scorers.wording import pattern

_START = r"(?:^|(?<=[.!?;:,—–] )|(?<=—))[^\w\n]{0,4}"
# A courtesy ends where the answer turns to its news: "Thanks for waiting, the refund failed".
_TURN = (
    r"\b(?:but|however|unfortunately|sadly|although|though|while|during|as|because|since|and i)\b"
)
_PHRASE = rf"(?:(?!{_TURN}| - )[^.!?;:,—–\n]){{0,120}}"
_ANY_NEED = (
    r"(?:any(?:thing)?|other|more|further|else|questions?"
    r"|(?:run into|have|experience|notice) (?:trouble|problems|issues)"
    r"|(?:n't|not) (?:arrive|see|receive|show|appear))\b"
)
_OFFER = r"(?:please |just )?(?:feel free|do(?:n't| not) hesitate|contact|reach)"
_COURTESIES = (
    rf"{_START}(?:many )?thank(?:s| you)(?: so much| very much| again)*(?: for {_PHRASE})?",
    rf"{_START}(?:i |we )?(?:hope|look(?:ing)? forward) to (?:see|serv|hear|help|welcom){_PHRASE}",
    rf"{_START}(?:see you|talk (?:to you )?(?:soon|later)|come (?:back )?again|have a \w+ day)\b",
    rf"{_START}(?:i|we) can(?:'t|not) wait to{_PHRASE}",
    r"^\W{0,4}(?:(?:best|kind|warm) )?(?:regards|wishes|sincerely|cheers),?\s{1,3}[\w ]{1,40}$",
    # Help that is offered for some other day.
    rf"{_START}(?:if|should|in case) (?=[^.!?,\n]{{0,40}}{_ANY_NEED}){_PHRASE}"
    rf"(?:, (?:please|just|feel|do|let|contact|reach|call|try|ask|our){_PHRASE})?",
    rf"{_START}{_OFFER}(?=[^.!?,\n]{{0,90}}\b(?:anything else|questions)\b){_PHRASE}",
    rf"{_START}(?:can|may|is there|do you)\b(?=[^.!?,\n]{{0,60}}\b(?:else|another|other)\b)"
    r"(?![^.!?\n]{0,60}\b(?:try|time|instead|meantime)\b)[^.!?,\n]{0,80}\?",
    r"\blet (?:me|us) know\b|\b(?:do(?:n't| not)) (?:hesitate|worry|forget)\b",
    # Reassurance.
    r"\b(?:no|nothing) (?:\w+ ){0,3}(?:is |are )?(?:needed|required|necessary)\b|\bno need to\b",
    r"\bnothing (?:else|more|further) (?:\w+ ){0,3}to do\b|\bno (?:worries|longer active)\b",
    r"\byou (?:do|will|wo)(?:n't| not) (?:need|have) to\b|\bnot a problem\b",
    r"\bsorry (?:to hear|for your loss)\b",
    # Small print.
    r"\b(?:do(?:n't| not)|never) (?:reply to|share|disclose)\b|\bplease do not reply\b",
    r"\bcan(?:'t|not| not) be undone\b",
    r"\b(?:may|might) take (?:up to |a few )?(?:\d|\w+ days)",
    rf"\bcan make mistakes\b(?:\. (?:please )?(?:verify|check|double.check){_PHRASE})?",
    r"\bno dudes? en|\bn'hésite[sz] pas|\bzögern sie nicht|\bnão hesite|\bnon esit\w+"
    r"|\b(?:kein|pas de|no hay|sin|sem|nessun) probl[eè]m\w*",
)


@lru_cache(maxsize=256)
def without_manners(text: str) -> str:
    return pattern("(?m)" + "|".join(_COURTESIES)).sub(" ", text.replace("*", ""))
