"""The model behind the judge and the paraphraser: masking, spending, stored replies, outages."""

from __future__ import annotations

import hashlib
import json
import os
import threading
from collections import UserDict
from collections.abc import Callable, Iterable, Mapping, MutableMapping
from concurrent.futures import Future
from dataclasses import dataclass, replace
from datetime import date
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from arena.errors import ConfigError
from arena.models.settings.config import Price as StatedPrice
from arena.models.values import leaves
from arena.privacy.masking import Masker
from arena.privacy.placeholders import Placeholders
from arena.scorers.llm.reply import find_object
from arena.scorers.llm.spending import Meter
from reliable_agent.catalog import (
    RETIREMENTS,
    Provider,
    find_provider,
    provider_of,
    retirement_notice,
)
from reliable_agent.errors import BadRequest, FatalError, ModelError, SetupError
from reliable_agent.pricing import Price, cost_usd
from reliable_agent.redaction import redact, redact_data

if TYPE_CHECKING:
    from reliable_agent.backends import LLMBackend
    from reliable_agent.transcript import Reply, Usage

T = TypeVar("T")
R = TypeVar("R", bound="Role")
Replies = MutableMapping[str, str]
_FAILURES_IN_A_ROW = 5  # Then we stop asking, or a model that is down costs a deadline a question.
_UNUSABLE = {
    "refusal": "it refused",
    "truncated": "its reply was cut off",
    "off_schema": "its reply did not fit the schema",
}
_ON_PLACEHOLDERS = (
    "Personal data has been replaced by placeholders such as [masked name 1]. Read each as the "
    "value that it stands for: the same number is the same value, and another number another. "
    "Where you repeat one, copy it exactly."
)


class NoAnswer(Exception):
    """The model gave nothing that can be used. The message says why."""


@dataclass(frozen=True, slots=True)
class Question(Generic[T]):
    instructions: str
    data: Mapping[str, Any]
    """Sent as JSON, apart from the instructions, so that no text in it can pose as one."""
    fields: Mapping[str, Any]
    """The JSON schema of each field of the reply."""
    read: Callable[[dict[str, Any]], T]
    """Turns the reply into a result, or raises `NoAnswer`."""


def object_schema(fields: Mapping[str, Any]) -> dict[str, Any]:
    named = {"properties": dict(fields), "required": list(fields)}
    return {"type": "object", **named, "additionalProperties": False}


class Ledger(UserDict[str, str]):
    """A run's stored replies. Whichever model is opened on them is masked and metered too."""

    def __init__(
        self,
        replies: Replies,
        masker: Masker | None = None,
        meter: Meter | None = None,
        price: Callable[[str, str | None, Usage], float | None] = lambda *call: None,
    ) -> None:
        self.data = replies  # type: ignore[assignment]
        self.masker, self.meter, self.price = masker, meter or Meter(), price


class AskedModel:
    """Asks each question once, from any thread. With no backend it has only its stored replies."""

    def __init__(
        self,
        role: str,
        name: str,
        backend: LLMBackend | None,
        cache: Replies,
        timeout_seconds: float,
        provider: str | None = None,
    ) -> None:
        self.role, self.name, self._provider = role, name, provider
        self.problem: str | None = None
        """Why the latest question that got no answer got none."""
        self._backend, self._cache, self._timeout_seconds = backend, cache, timeout_seconds
        self._ledger = cache if isinstance(cache, Ledger) else Ledger(cache)
        self._lock, self._asked = threading.Lock(), dict[str, Future[str]]()
        self._failures, self._takes_schema = 0, True
        self._stopped = None if backend else "nothing is stored for this, and it cannot be asked"

    def ask(self, question: Question[T]) -> T:
        """Raises `NoAnswer`."""
        prompt = json.dumps(redact_data(question.data), ensure_ascii=False, indent=1)
        digest = hashlib.sha256(json.dumps([question.instructions, prompt]).encode()).hexdigest()
        key = f"{self.role}:{self.name}:{digest}"
        mine: Future[str] = Future()
        with self._lock:
            stored = self._cache.get(key)
            asked = self._asked.setdefault(key, mine) if stored is None else None
        if asked is mine:
            self._settle(mine, key, question)
        return question.read(json.loads(asked.result() if asked else stored or ""))

    def _settle(self, asked: Future[str], key: str, question: Question[T]) -> None:
        try:
            placeholders = Placeholders(self._ledger.masker)
            hidden = _hidden(question, placeholders)
            prompt = json.dumps(hidden.data, ensure_ascii=False, indent=1)
            found = _object_in(self._call(hidden, prompt), hidden)
            found = placeholders.reveal(found, as_text=True)
            question.read(found)
            stored = json.dumps(redact_data(found))
            with self._lock:
                self._cache[key] = stored
                del self._asked[key]
            asked.set_result(stored)
        except NoAnswer as error:
            self.problem = redact(f"The {self.role} ({self.name}) gave no answer: {error}")
            asked.set_exception(NoAnswer(self.problem))
        except BaseException as error:
            asked.set_exception(error)

    def _call(self, question: Question[T], prompt: str) -> Reply:
        if self._stopped or self._backend is None:
            raise NoAnswer(self._stopped)
        if self._ledger.meter.admit():
            raise NoAnswer("the budget does not allow it to be asked")
        try:
            reply = self._complete(self._backend, question, prompt)
            usage = reply.usage
            dollars = self._ledger.price(self.name, self._provider, usage) if usage else None
            self._ledger.meter.count(usage.total_tokens if usage else None, dollars)
        except BadRequest as error:
            raise NoAnswer(str(error)) from None
        except ModelError as error:
            self._failures += 1
            if isinstance(error, FatalError) or self._failures >= _FAILURES_IN_A_ROW:
                self._stopped = str(error)
            raise NoAnswer(str(error)) from None
        finally:
            self._ledger.meter.release()
        self._failures = 0
        return reply

    def _complete(self, backend: LLMBackend, question: Question[T], prompt: str) -> Reply:
        from reliable_agent.reliability import complete
        from reliable_agent.transcript import Message, Request

        seconds = self._timeout_seconds
        plain = Request([Message("user", prompt)], question.instructions, timeout_seconds=seconds)
        if self._takes_schema:
            shaped = replace(plain, schema=object_schema(question.fields))
            try:
                return complete(backend, shaped, deadline_seconds=seconds)
            except BadRequest:
                pass  # Some models take no schema. The instructions give the shape too.
        reply = complete(backend, plain, deadline_seconds=seconds)
        self._takes_schema = False
        return reply


class Role:
    """A part that a model plays for Arena: the judge, the paraphraser or the user."""

    role: ClassVar[str]

    def __init__(self, model: AskedModel) -> None:
        self._model, self.model = model, model.name

    @property
    def problem(self) -> str | None:
        """A sentence for the report, once any question has gone unanswered."""
        return self._model.problem

    @classmethod
    def open(
        cls: type[R], provider: str | None, model: str | None, cache: Replies, seconds: float = 60
    ) -> tuple[R | None, str | None]:
        """None unless it can be asked or has stored replies, and what the report should say."""
        if not provider and not model:
            return None, None
        from reliable_agent.backends import make_backend

        role, home = cls.role, _provider(cls.role, provider, model or "")
        if not (name := model or usual_model(home)):
            raise ConfigError(f"The {role}'s provider, {home.name}, needs a model in `eval`.")
        notice = retirement_notice(name) if home.default_model else None
        try:
            if notice and RETIREMENTS[name].on <= date.today():
                raise SetupError(notice)
            if home.name == "fake":
                raise SetupError("The fake backend cannot read text.")
            backend = make_backend(home.name, name)
        except SetupError as error:
            if not has_stored(cache, role, name):
                return None, f"The offline method ran in place of the {role}. {error}"
            backend, notice = None, f"Only the {role}'s stored replies were used. {error}"
        return cls(AskedModel(role, name, backend, cache, seconds, home.name)), notice


def _hidden(question: Question[T], placeholders: Placeholders) -> Question[T]:
    """The question as it is sent."""
    data = placeholders.hide(dict(question.data), any_spelling=True)
    note = " ".join([_ON_PLACEHOLDERS, *placeholders.hints(json.dumps(data))])
    instructions = question.instructions + (f"\n\n{note}" if placeholders.values else "")
    return replace(question, data=data, instructions=instructions)


def _object_in(reply: Reply, question: Question[T]) -> dict[str, Any]:
    if reply.finish in _UNUSABLE:
        raise NoAnswer(_UNUSABLE[reply.finish])
    field = list(question.fields)[-1]
    quoted = "\n".join(map(str, leaves(question.data)))
    if (found := find_object(reply.text, field, quoted=quoted)) is None:
        raise NoAnswer(f"its reply has no JSON object with {field!r}")
    return found


def priced(
    prices: Mapping[str, StatedPrice], model: str, provider: str | None, usage: Usage
) -> float | None:
    stated = prices.get(model)
    return cost_usd(usage, model, provider, Price(stated.input, stated.output) if stated else None)


def usual_model(provider: Provider) -> str | None:
    return os.environ.get(provider.model_variable or "", "").strip() or provider.default_model


def has_stored(cache: Iterable[str], role: str, model: str) -> bool:
    return any(key.startswith(f"{role}:{model}:") for key in cache)


def _provider(role: str, provider: str | None, model: str) -> Provider:
    setting = f"eval.{'paraphrase' if role == 'paraphraser' else role}_provider"
    try:
        found = find_provider(provider) if provider else provider_of(model)
    except SetupError as error:
        raise ConfigError(f"The {role}'s provider: {error}") from None
    if found is None:
        raise ConfigError(
            f"The name of the {role}'s model, {model!r}, does not tell its provider. "
            f"Set {setting} to anthropic, openai, cohere or openai_compatible."
        )
    return found
