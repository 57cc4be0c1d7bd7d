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
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from arena.errors import ConfigError
from arena.models.settings.config import Price as StatedPrice
from arena.privacy.masking import Masker
from arena.privacy.placeholders import Placeholders
from arena.scorers.llm.reply import find_object
from arena.scorers.llm.spending import Meter
from reliable_agent.pricing import Price, cost_usd
from reliable_agent.redaction import redact, redact_data

if TYPE_CHECKING:
    from reliable_agent.backends import LLMBackend
    from reliable_agent.catalog import Provider
    from reliable_agent.transcript import Reply, Usage

T = TypeVar("T")
_FAILURES_IN_A_ROW = 5  # Then we stop asking, or a model that is down costs a deadline a question.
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
    return {
        "type": "object",
        "properties": dict(fields),
        "required": list(fields),
        "additionalProperties": False,
    }


class Ledger(UserDict[str, str]):
    """A run's stored replies. Whichever model is opened on them is masked and metered too."""

    def __init__(
        self,
        replies: MutableMapping[str, str],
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
        cache: MutableMapping[str, str],
        timeout_seconds: float,
        provider: str | None = None,
    ) -> None:
        self.role, self.name = role, name
        self.waiting = 0
        self.problem: str | None = None
        """Why the latest question that got no answer got none."""
        self._backend, self._cache, self._timeout_seconds = backend, cache, timeout_seconds
        self._ledger = cache if isinstance(cache, Ledger) else Ledger(cache)
        self._provider = provider
        self._lock = threading.Lock()
        self._asked: dict[str, Future[str]] = {}
        self._failures = 0
        self._stopped = None if backend else "nothing is stored for this, and it cannot be asked"
        self._takes_schema = True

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
        from reliable_agent.errors import BadRequest, FatalError, ModelError

        if self._stopped or self._backend is None:
            raise NoAnswer(self._stopped)
        if self._ledger.meter.admit():
            raise NoAnswer("the budget does not allow it to be asked")
        with self._lock:
            self.waiting += 1
        try:
            reply = self._complete(self._backend, question, prompt)
            self._count(reply.usage)
        except BadRequest as error:
            raise NoAnswer(str(error)) from None
        except ModelError as error:
            with self._lock:
                self._failures += 1
                if isinstance(error, FatalError) or self._failures >= _FAILURES_IN_A_ROW:
                    self._stopped = str(error)
            raise NoAnswer(str(error)) from None
        finally:
            self._ledger.meter.release()
            with self._lock:
                self.waiting -= 1
        self._failures = 0
        return reply

    def _count(self, usage: Usage | None) -> None:
        dollars = self._ledger.price(self.name, self._provider, usage) if usage else None
        self._ledger.meter.count(usage.total_tokens if usage else None, dollars)

    def _complete(self, backend: LLMBackend, question: Question[T], prompt: str) -> Reply:
        from reliable_agent.errors import BadRequest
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


def _hidden(question: Question[T], placeholders: Placeholders) -> Question[T]:
    """The question as it is sent."""
    data = placeholders.hide(dict(question.data), any_spelling=True)
    if not placeholders.values:
        return replace(question, data=data)
    note = " ".join([_ON_PLACEHOLDERS, *placeholders.hints(json.dumps(data))])
    return replace(question, data=data, instructions=f"{question.instructions}\n\n{note}")


def _object_in(reply: Reply, question: Question[T]) -> dict[str, Any]:
    if reply.finish == "refusal":
        raise NoAnswer("it refused")
    if reply.finish == "truncated":
        raise NoAnswer("its reply was cut off")
    if reply.finish == "off_schema":
        raise NoAnswer("its reply did not fit the schema")
    field = list(question.fields)[-1]
    found = find_object(reply.text, field, quoted="\n".join(_texts(question.data)))
    if found is None:
        raise NoAnswer(f"its reply has no JSON object with {field!r}")
    return found


def _texts(data: Any) -> list[str]:
    if isinstance(data, Mapping):
        data = list(data.values())
    return [t for item in data for t in _texts(item)] if isinstance(data, list) else [str(data)]


def open_model(
    role: str,
    provider: str | None,
    model: str | None,
    cache: MutableMapping[str, str],
    timeout_seconds: float,
) -> tuple[AskedModel | None, str | None]:
    """The model, if it can be asked or has stored replies, and what the report should say."""
    if not provider and not model:
        return None, None
    from reliable_agent.backends import make_backend
    from reliable_agent.catalog import RETIREMENTS, retirement_notice
    from reliable_agent.errors import SetupError

    home = _provider(role, provider, model or "")
    name = model or usual_model(home)
    if not name:
        raise ConfigError(f"The {role}'s provider, {home.name}, needs a model. Name one in `eval`.")
    notice = retirement_notice(name) if home.default_model else None
    try:
        if notice and RETIREMENTS[name].on <= date.today():
            raise SetupError(notice)
        if home.name == "fake":
            raise SetupError("The fake backend cannot read text.")
        backend = make_backend(home.name, name)
    except SetupError as error:
        if has_stored(cache, role, name):
            stored = AskedModel(role, name, None, cache, timeout_seconds)
            return stored, f"Only the {role}'s stored replies were used. {error}"
        return None, f"The offline method ran in place of the {role}. {error}"
    return AskedModel(role, name, backend, cache, timeout_seconds, home.name), notice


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
    from reliable_agent.catalog import find_provider, provider_of
    from reliable_agent.errors import SetupError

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
