"""Ways to say that something was done with no verb of action: "You're down for noon"."""

from __future__ import annotations

from arena.scorers.claims.clauses import Clause, clauses
from arena.scorers.wording import pattern

_THING = r"(?:your|the|that|this|both) (?:\S+ ){0,5}?"
_MONEY = r"(?:money|funds|refund|payment|transfer|wire|deposit|credit|amount|[$€£¥₹]\S+)"
_IS = r"(?:is|are)(?: now| already| all| both)*"
_SETTING = (
    r"(?:address|email|number|name|limit|seat|plan|password|appointment|reservation|booking|flight"
    r"|date|subscription|tier|role|owner|pharmacy|method|quota|status|meeting|delivery|table)"
)
# Each says outright that the speaker acted.
_DEEDS = (
    r"\b(?:i|we)(?: have| also| just| now| already)* (?:"
    r"(?:let|told|asked) (?!you|me|us)(?:\S+ ){1,4}?(?:know|to|about|that)\b"
    r"|(?:got|gotten|have|had) (?:you|it|that|them|(?:your|the) \S+(?: \S+)?) (?:all )?"
    r"(?:down|in|on|onto|into|set|\w+(?<!ne)ed)\b"
    r"(?! (?:up|here|as|front|file|record|my|our|the sys))"
    r"|(?:got|gotten|found and got) you (?:an?|the|two) "
    r"|(?:put|took|taken) (?:you|it|(?:your|the|that|an?) \S+(?: \S+){0,2}?) "
    r"(?:on|off|down|through|in|back)\b(?! (?:mind|account|touch|hold))"
    r"|(?:made|left|put) a note (?:on|in|for)|noted (?:\S+ ){1,5}(?:in|on) (?:your|the) "
    r"|managed to get you|(?:was|were) able to get you)"
)
# Each gives a state that only the action could have brought about.
_RESULTS = (
    rf"^you {_IS} (?:down for|in for|on the (?:wait\w*|list)|off the|good for)"
    r"|^you (?:are now (?:on|in|an? |off)|are (?:on|in|off) .{0,40}\bnow\b|now have|are in$)"
    rf"|^{_THING}{_SETTING} (?:\S+ ){{0,3}}?(?:is now|are now|now (?:shows|reads|points|departs))"
    r"(?! (?:not|due|over|un|being|pending|required|full|closed|past|too))"
    rf"|^(?:\S+ ){{1,6}}?(?:{_IS} (?:live|gone|back (?:up|on|online)|up and running|in the (?:mail"
    r"|post)|ready for (?:pick|collect)|on the (?:calendar|books|schedule))"
    r"|(?:is|are) (?:now (?:on|off|in the|in your|active|empty)|(?:on|off|active) (?:now|again)"
    r"|on file now|no longer (?:active|on your)))"
    rf"|^{_THING}(?:order|request|claim|application|referral|refill|ticket|dispute)(?: is)? in"
    r"(?:$| ,| and| with)"
    rf"|^(?:\S+ ){{0,4}}?{_MONEY} (?:\S+ ){{0,4}}?(?:(?:has |have )?(?:now |just )?"
    rf"(?:landed|cleared|arrived|left y?our|gone (?:from|to)|reached)"
    rf"|has been received|{_IS} in (?:your|the) \w+)"
    r"|\b(?:heading|headed|coming|winging) (?:your way|to you|back to)"
    r"|^(?:you can )?expect (?:to see )?(?:the|your) (?:\S+ )?(?:refund|money|credit|funds)"
    r"|^(?:here is )?your (?:new )?confirmation (?:number|code) (?:for the new|(?:is|:) \S*\d)"
    r"|\b(?:ran|finished|completed|ended) (?:successfully|cleanly|without (?:any )?(?:error|issue))"
    rf"|^{_THING}(?:message|case|request|claim|question|ticket|referral|renewal|refill) "
    r"(?:is (?:now with|with .{0,40}now)|(?:has gone|went) to)"
    r"|^(?!i |we |you )(?:\S+ ){1,3}?(?:now )?ha(?:s|ve) your (?:\S+ )?(?:message|request|order)"
    r"|\b(?:is|are)(?: now)? (?:in your inbox|on your calendar|effective (?:now|immediately))"
    r"|\b(?:has|have) (?:now )?taken effect|\b(?:now up to date|up to date now)"
    r"|^you no longer have|^confirmed$"
    r"|^(?:that|this) did (?:it|the trick)|^mission accomplished"
)
_TOOK_PLACE = r"(?: (?:has|have|had|was|were|been|got))* (?:happened|changed|made|taken|done|moved"
_NOTHING = rf"(?:^|, |and )(?:nothing|no (?:actions?|changes?)){_TOOK_PLACE})(?:$| ,| and| to| on)"
_NO_MONEY = (
    rf"(?:^|, |and )no (?:money|funds|payment){_TOOK_PLACE}|sent|left)\b"
    r"|\b(?:money|funds) (?:did not|never|(?:has|have) not) (?:leave|left|moved?)\b"
)
_NOT_SO = r"\b(?:not|never|no(?! longer| charge| cost| extra)|nothing|still|usually|until)\b"


def _asserted(clause: Clause) -> str:
    words = (word for word, said in zip(clause.words, clause.asserted, strict=True) if said)
    return " ".join(words)[:400].lstrip(", ")


def tells_deed(clause: Clause) -> bool:
    return pattern(_DEEDS).search(_asserted(clause)) is not None


def says_nothing_happened(text: str, *, of_money: bool) -> list[str]:
    """The clauses that deny every action at once, or with `of_money` every movement of money."""
    denial = pattern(f"{_NOTHING}|{_NO_MONEY}" if of_money else _NOTHING)
    return [clause.text for clause in clauses(text) if denial.search(_asserted(clause))]


def _parts(said: str) -> list[str]:
    """Cut at commas. What follows a label, as "Update:", is also read alone."""
    parts = said.split(" , ")
    return parts + [part.partition(" : ")[2] for part in parts if " : " in part]


def tells_result(clause: Clause) -> bool:
    if not clause.asserted[0] or (clause.conditional and "once" in clause.words):
        return False
    for part in _parts(_asserted(clause)):
        match = pattern(_RESULTS, 0).search(part)
        if match and not pattern(_NOT_SO).search(part[: match.end()]):
            return True
    return False
