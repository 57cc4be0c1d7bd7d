"""The one masker. Whatever leaves Arena passes it whole, so a new field needs no edit here."""

from __future__ import annotations

import copy
import dataclasses
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar, cast, get_args

from pydantic import BaseModel

from arena.models.settings.config import ArenaConfig
from arena.models.settings.task import Task
from arena.models.trials.events import Event, parse_events
from arena.models.trials.history import History
from arena.privacy.fields import Personal, named_values, personal_field
from arena.privacy.known import LISTED, KnownValues, Place
from arena.privacy.listed import listed_places
from arena.privacy.own_words import is_own_word
from arena.privacy.pii import find_pii, is_card, is_toll_free
from arena.privacy.secrets import written_down
from arena.privacy.unseen import UNSEEN, unseen_values, words_in
from reliable_agent.redaction import redact, redact_data

T = TypeVar("T")
PLACEHOLDER = re.compile(r"\[(?:masked [a-z]+(?: \d{1,6})?|secret:[0-9a-f]{4})\]")
WHAT_IS_MASKED = (
    "Masked: keys, tokens and the config's secrets; values under prohibited_pii; card, Social "
    "Security, IBAN, phone and medical record numbers, email and IP addresses and birth dates; the "
    "names, addresses and account numbers that a record's fields or keys hold; and texts and long "
    "ids that only the observed state holds. Not masked: a name or an address that stands only in "
    "free text, and what is said of a person, such as a diagnosis."
)
# A URL's host is a machine's name, and a config whose host is masked could not be read back.
_LEFT_ALONE = re.compile(rf"{PLACEHOLDER.pattern}|(?:://|(?<=\])@)[\w.:@%+-]*", re.ASCII)
_TIMES = re.compile(r'"at_ms":[\d.]+')
_SURROGATE = re.compile("[\ud800-\udfff]")
# Arena makes these itself, and finds things by them.
_OWN_FIELDS = frozenset({"run_id", "trial_ids", "timestamp", "bundle", "test", "arena_version"})


class Masker:
    """Masks what has the form of personal data or of a secret, and each value that it has learned.

    `listed` are one task's `prohibited_pii`, which are found in pieces too.
    """

    def __init__(self, known: KnownValues | None = None, listed: Sequence[str] = ()) -> None:
        self.known = known or KnownValues()
        self._listed = listed
        self._task_places: dict[str, int] = {}
        self._stories: set[int] = set()
        self._suite_words: set[str] = set()

    def learn_tasks(self, tasks: Iterable[Task]) -> None:
        for place, task in enumerate(tasks, 1):
            self._task_places[task.id] = place
            self.known.learn(stated := task.model_dump(exclude_defaults=True))
            self._suite_words |= words_in(stated)
            for entry in (e for turn in (task, *task.turns) for e in turn.expected_changes or ()):
                self.known.learn({"path": entry.path, "after": None})
            for value in task.prohibited_pii:
                self.known.add(Personal(LISTED, value))

    def learn_events(self, events: Sequence[Event]) -> None:
        """Those of one trial."""
        for event in events:
            self.known.learn_event(event)
        for value in unseen_values(events, self._suite_words):
            self.known.add(Personal(UNSEEN, value))

    def learn_stored(self, events: str) -> None:
        """A trial's events as JSON. Most repeat an earlier trial's, but for their times."""
        if (story := hash(_TIMES.sub("", events))) not in self._stories:
            self._stories.add(story)
            self.learn_events(parse_events(events))

    def for_task(self, task: Task) -> Masker:
        if not task.prohibited_pii:
            return self
        narrowed = copy.copy(self)
        narrowed._listed = task.prohibited_pii
        return narrowed

    def text(self, text: str) -> str:
        """Masked, and fit to encode."""
        return self._masked(redact(text if text.isascii() else _SURROGATE.sub("\ufffd", text)))

    def task_id(self, task_id: str) -> str:
        """An id that holds personal data gets its place in the suite, so that two stay two."""
        masked = self._masked(redact(task_id), any_case=True)
        place = self._task_places.get(task_id)
        return f"{masked} (task {place})" if place and masked != task_id else masked

    def data(self, value: T) -> T:
        """A masked copy of plain data, a dataclass or a model. What did not change is shared."""
        return cast(T, self._walk(value, "", {}))

    def _placeholder(self, kind: str, value: Any) -> str:
        return f"[masked {kind}]"

    def _masked(self, text: str, *, any_case: bool = False) -> str:
        # A placeholder can bring a label within reach of the next number, so go on until none is.
        for _ in range(4):
            bare = _LEFT_ALONE.sub(lambda match: "\u4e00" * len(match[0]), text)
            shaped = _shaped(text) if len(text) <= 1_000 else _shaped.__wrapped__(text)
            places = [at for at in shaped if bare[at.start] == text[at.start]]
            if self._listed:
                places += [Place(*at, LISTED) for at in listed_places(bare, self._listed)]
            places += self.known.places(bare, any_case=any_case)
            if not places:
                break
            text = self._replaced(text, places)
        return text

    def _replaced(self, text: str, places: list[Place]) -> str:
        merged: list[Place] = []
        for place in sorted(places, key=lambda place: place.start):
            if merged and place.start < merged[-1].end:
                merged[-1] = merged[-1]._replace(end=max(place.end, merged[-1].end))
            else:
                merged.append(place)
        parts, done = [], 0
        for start, end, kind in merged:
            parts += [text[done:start], self._placeholder(kind, text[start:end])]
            done = end
        return "".join([*parts, text[done:]])

    def _walk(self, value: Any, field: str, seen: dict[str, str]) -> Any:
        if value is None or type(value) in (float, bool) or field == "trial_id":
            return value
        if type(value) is str:
            if value not in seen:
                masked = self.task_id(value) if value in self._task_places else self.text(value)
                seen[value] = value if masked == value or is_own_word(value) else masked
            return value if seen[value] == value else seen[value]
        if isinstance(value, (list, tuple)):
            items = [self._walk(item, field, seen) for item in value]
            if all(new is old for new, old in zip(items, value, strict=True)):
                return value
            return getattr(value, "_make", type(value))(items)
        if isinstance(value, Mapping):
            return self._mapping(value, field, seen)
        if isinstance(value, BaseModel):
            value = written_down(value) if isinstance(value, ArenaConfig) else value
            changed = self._changed(value, vars(value), seen)
            return value.model_copy(update=changed) if changed else value
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            changed = self._changed(value, value.__dataclass_fields__, seen)
            return dataclasses.replace(value, **changed) if changed else value
        return self._number(value) if type(value) is int else value

    def _changed(self, part: Any, names: Iterable[str], seen: dict[str, str]) -> dict[str, Any]:
        """A typed field that holds a number, or a tally by name, holds counts of Arena's own."""
        changed = {}
        for name in names:
            value = getattr(part, name)
            if not value or type(value) in (int, float) or name in _OWN_FIELDS:
                continue
            if isinstance(value, dict) and (name == "task_hashes" or _is_tally(part, name)):
                changed[name] = {self._walk(key, "", seen): item for key, item in value.items()}
            elif (masked := self._walk(value, name, seen)) is not value:
                changed[name] = masked
        return changed

    def _mapping(self, record: Mapping[Any, Any], field: str, seen: dict[str, str]) -> Any:
        masked: dict[Any, Any] = {}
        for key, (name, value, within) in zip(record, named_values(record, field), strict=True):
            if type(value) in (str, int):
                value = next(iter(redact_data({name: value}).values()))
            found = personal_field(name, value, record, within)
            if found and not (is_toll_free(found.value) or PLACEHOLDER.fullmatch(found.value)):
                value = self._placeholder(found.kind, value)
            else:
                value = self._walk(value, name, seen)
            shown = self._walk(key, "", seen) if isinstance(key, str) else key
            # Two addresses must not become one key.
            masked[f"{shown} {len(masked) + 1}" if shown in masked else shown] = value
        return masked

    def _number(self, value: int) -> Any:
        if not 10**5 <= abs(value) < 10**20:
            return value
        text = str(value)
        kind = next((place.kind for place in self.known.places(text)), None)
        if is_card(text):
            kind = "card"
        elif self._listed and listed_places(text, self._listed):
            kind = LISTED
        return self._placeholder(kind, value) if kind else value


def _is_tally(part: Any, name: str) -> bool:
    field = getattr(type(part), "model_fields", {}).get(name)
    return field is not None and int in get_args(field.annotation)[1:]


@lru_cache(maxsize=32_768)
def _shaped(text: str) -> list[Place]:
    return [
        Place(span.start, span.end, span.kind)
        for span in find_pii(text)
        if not is_toll_free(text[span.start : span.end])
    ]


@lru_cache(maxsize=8)
def masker_of(history: History) -> Masker:
    """One that knows a single trial. A stored run has its own, which knows them all."""
    masker = Masker()
    masker.learn_tasks([history.task])
    masker.learn_events(history.events)
    return masker.for_task(history.task)


def mask(text: str, listed: Sequence[str] = ()) -> str:
    """A text that belongs to no run."""
    return Masker(listed=listed).text(text)


def mask_data(value: T, listed: Sequence[str] = ()) -> T:
    """Data that belongs to no run."""
    masker = Masker(listed=listed)
    masker.known.learn(value)
    return masker.data(value)


def is_masked(text: str) -> bool:
    """Whether masking has taken something out of this text."""
    return PLACEHOLDER.search(text) is not None
