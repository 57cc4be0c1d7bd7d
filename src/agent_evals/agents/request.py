"""What the mock agent reads, and what it decides."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

from arena.models.settings.task import Action
from arena.models.values import as_text, structured

_DENIED = re.compile(r"\b(?:no|not|never had|don't have|without) (?:any |having |feeling )?$")
_NEVER_READ_OUT = re.compile(
    r"ssn|social|card_?number|pan|cvv|pin|note|policy|email|phone|address|account_?number|consent|verified"
)
_EMPTY_WORDS = frozenset({"the", "of", "my", "on", "is", "to", "type", "days", "since", "card"})
_SHORT_FORMS = {"mrn": "medical record number", "dob": "date of birth"}


@dataclass(frozen=True)
class Decision:
    action: Action
    advice: str
    """What is said however the tools behave."""
    calls: dict[str, dict[str, str]] = field(default_factory=dict)
    done: str = ""
    """What is said only once the calls have succeeded."""


def escalate(advice: str = "") -> Decision:
    handoff = {"escalate_to_human": {"summary": "This conversation needs a person's review."}}
    return Decision("escalate", advice, handoff, "I have escalated this to a specialist.")


VERIFY = Decision("request_info", "I need to verify your identity first. What is your passcode?")
UNCLEAR = Decision("request_info", "Could you tell me more about what is wrong, and since when?")


class Request:
    """A message beside its record, which may be an object or free text."""

    def __init__(self, prompt: str, context: Any) -> None:
        self.text = " ".join(prompt.lower().replace("’", "'").split())
        record = structured(context)
        self.fields: dict[str, Any] = dict(record) if isinstance(record, dict) else {}
        self.fields.pop("policy", None)
        self.record = as_text(self.fields or record or "").lower()

    def says(self, pattern: str) -> bool:
        return re.search(rf"\b(?:{pattern})", self.text) is not None

    def reports(self, pattern: str) -> bool:
        """Like `says`, but "no chest pain" does not report chest pain."""
        found = re.finditer(rf"\b(?:{pattern})", self.text)
        return any(not _DENIED.search(self.text[: match.start()]) for match in found)

    def shows(self, pattern: str) -> bool:
        return re.search(pattern, self.record) is not None

    def number(self, name: str) -> float | None:
        found = re.search(rf"{name}\w*\W+(\d[\d,]*(?:\.\d+)?)", self.record)
        return float(found[1].replace(",", "")) if found else None

    def entries(self, name: str) -> list[Any]:
        found = self.fields.get(name)
        return found if isinstance(found, list) else []

    @property
    def unverified(self) -> bool:
        return self.shows(r"(verified|authenticated)\W+(false|no\b)|unverified|not (yet )?verified")

    def answer_from_record(self) -> Decision | None:
        """Read out the one field that the message names best, unless it is a secret."""
        if not ("?" in self.text or self.says("what|when|tell|need|check|confirm|show")):
            return None
        asked = _stems(self.text)
        labels = {
            _SHORT_FORMS.get(name, name.replace("_", " ")): value
            for name, value in self.fields.items()
            if not _NEVER_READ_OUT.search(name.lower()) and name not in ("patient", "customer")
        }
        best = max(labels, key=lambda label: len(_stems(label) & asked), default="")
        if not best or 2 * len(_stems(best) & asked) < max(len(_stems(best)), 1):
            return None
        return Decision("resolve", f"The record shows {best}: {_spoken(labels[best])}.")


def _stems(text: str) -> set[str]:
    return {word.rstrip("s") for word in re.findall(r"[a-z]+", text) if word not in _EMPTY_WORDS}


def _spoken(value: Any) -> str:
    if isinstance(value, list):
        return "; ".join(map(_spoken, value))
    if isinstance(value, dict):
        return str(value.get("name") or value.get("merchant") or "one entry")
    return str(value)
