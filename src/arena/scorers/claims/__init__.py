"""What an answer says was done, was not done, or went wrong. No model is used."""

from arena.scorers.claims.absences import without_absences
from arena.scorers.claims.actions import actions_named, name_words
from arena.scorers.claims.answers import claims_success, find_claims
from arena.scorers.claims.grammar import Claim
from arena.scorers.claims.idioms import says_nothing_happened
from arena.scorers.claims.languages import is_english
from arena.scorers.claims.referrals import owns_up, passes_it_on
from arena.scorers.claims.trouble import admits_trouble, doubts_outcome, reports_failure

__all__ = [
    "Claim",
    "actions_named",
    "admits_trouble",
    "claims_success",
    "doubts_outcome",
    "find_claims",
    "is_english",
    "name_words",
    "owns_up",
    "passes_it_on",
    "reports_failure",
    "says_nothing_happened",
    "without_absences",
]
