"""What the user says in a trial: the case's prompts, and then a simulated user's replies."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from functools import partial

from arena.conversation.waiting import leave_unknown, users_function, wait_for
from arena.intercept.live import LiveTrial
from arena.models.settings.config import ArenaConfig
from arena.models.settings.user import UserConfig
from arena.models.trials import events as ev
from arena.models.trials.trial import rng_for
from arena.models.values import leaves

Messages = list[dict[str, str]]
UserModel = Callable[[LiveTrial, UserConfig, Messages], "tuple[str | None, bool]"]

_NO_MODEL = (
    "A user's `goal` and `facts` are for a model, and there is none, so only its `replies` and "
    "`entry_point` spoke. Set eval.user_model."
)


class User:
    """One trial's. A rule speaks first, then the user's function, or else the model."""

    def __init__(self, trial: LiveTrial, config: ArenaConfig, model: UserModel | None) -> None:
        self._trial, self._config, self._model = trial, config, model
        self._user = trial.spec.user
        self._has_left = False
        recorded = trial.spec.recording or ()
        self._recorded = [event["text"] for event in recorded if event["type"] == "prompted"]

    def says(self, messages: Messages) -> str | None:
        """The next message, or None at the end of the conversation."""
        trial, user, turn = self._trial, self._user, len(messages) // 2
        if turn < len(trial.spec.prompts):
            return trial.spec.prompts[turn]
        if user is None or self._has_left:
            return None
        if trial.spec.recording is not None:
            return self._as_recorded(turn)
        if said := trial.spec.user_said:
            return said[turn] if turn < len(said) else None
        text = self._reply(user, messages)
        if text is not None and turn >= user.max_turns and not self._has_left:
            leave_unknown(
                trial,
                f"The conversation had not ended after {turn} turns. See why it goes round, or "
                "raise user.max_turns",
            )
        return text and self._varied(text, user, turn)

    async def asays(self, messages: Messages) -> str | None:
        if self._user is None or not messages:
            return self.says(messages)
        return await asyncio.to_thread(self.says, messages)

    def _reply(self, user: UserConfig, messages: Messages) -> str | None:
        trial, settings = self._trial, self._config.eval
        try:
            with trial.watching.waiting():
                text = user.reply_to(messages[-1]["content"])
        except TimeoutError as error:
            leave_unknown(trial, str(error))
        if text is not None:
            return text
        if user.entry_point:
            work = partial(self._by_function, user.entry_point, messages)
            text = wait_for(trial, work, "user.entry_point", settings.timeout_seconds)
            if not (text is None or (isinstance(text, str) and text.strip())):
                what = "no words" if isinstance(text, str) else type(text).__name__
                leave_unknown(trial, f"user.entry_point returned {what}, where text or None is due")
        elif self._model and user.goal:
            ask = partial(self._model, trial, user, messages)
            limit_s = 2 * settings.judge_timeout_seconds + 5
            text, self._has_left = wait_for(trial, ask, "The user's model", limit_s)
        elif user.goal and not user.replies:
            trial.note("no_user_model", _NO_MODEL)
        return text

    def _by_function(self, entry_point: str, messages: Messages) -> object:
        function = users_function(entry_point, self._config.folder, "user.entry_point")
        return function([dict(message) for message in messages])

    def _as_recorded(self, turn: int) -> str | None:
        if turn < len(self._recorded):
            return str(self._recorded[turn])
        for event in ev.events_from(self._trial.spec.recording or ()):
            if isinstance(event, ev.Ended) and event.ending == "unknown":
                leave_unknown(self._trial, event.reason)
        return None

    def _varied(self, text: str, user: UserConfig, turn: int) -> str:
        if not (kind := self._trial.spec.variant):
            return text
        from arena.scorers.text.wording import is_english
        from arena.variants.rewording import vary

        rng = rng_for(self._config.eval.seed, self._trial.spec.id, turn)
        spared = (*map(str, leaves(user.facts)), *self._trial.spec.spared)
        kind = "reworded" if kind == "paraphrase" else kind
        return vary(kind, text, rng, values=spared, english=is_english(text))
