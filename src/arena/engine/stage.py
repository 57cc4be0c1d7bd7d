"""What the engine lets a disruption do to its trial."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from arena.adapters.base import Adapter, Conversation
from arena.engine import handover
from arena.engine.answers import hear, text_of
from arena.engine.other_session import OtherSession
from arena.faults.disruption import Disruption
from arena.faults.waiting import Waiter
from arena.intercept import current_trial
from arena.intercept.live import LiveTrial
from arena.models.trials import events as ev
from arena.models.trials.trial import Fault
from arena.models.values import plain


class Delivery:
    """The turn that is under way, which may reach the agent more than once."""

    def __init__(self, talk: Conversation, adapter: Adapter, answer_at: str | None) -> None:
        self.number, self.wait = talk.turn, Waiter(adapter.asynchronous)
        self._talk, self._adapter, self._answer_at = talk, adapter, answer_at

    async def send(self) -> object:
        talk, adapter = self._talk, self._adapter
        talk.trial.interrupted = False
        return await adapter.aanswer(talk) if self.wait.awaits else adapter.answer(talk)

    def hear(self, reply: object) -> None:
        hear(self._talk, reply, self._answer_at)

    async def redeliver(self) -> None:
        talk = self._talk
        answer, talk.is_answered = talk.messages.pop(), True
        reply = await self.send()
        talk.trial.emit(ev.AnsweredAgain(text_of(reply, self._answer_at)))
        talk.messages.append(answer)
        talk.is_answered = False

    def comes_again(self, fault: Fault, text: str) -> None:
        trial = self._talk.trial
        trial.watching.turn_ends()
        trial.emit(ev.Disrupted(plain(fault), text))
        trial.clock_from_s = trial.elapsed_s


class TrialStage:
    def __init__(
        self, talk: Conversation, adapter: Adapter, play: Callable[[LiveTrial], Any]
    ) -> None:
        """`play` plays a session beside this one."""
        self._talk, self._trial, self._adapter, self._play = talk, talk.trial, adapter, play
        self.spec = talk.trial.spec
        self.has_own_process = adapter.starts_a_program
        self.is_restarted = self.spec.handover is not None
        self.other: OtherSession | None = None

    @property
    def over(self) -> bool:
        return self._trial.over

    def emit(self, event: ev.Event) -> None:
        self._trial.emit(event)

    def stop_program(self) -> None:
        self._trial.interrupted = True

    def kill_worker(self) -> NoReturn:
        handover.leave(self._talk, self._adapter)

    async def read_aside(self, tool: str, arguments: dict[str, Any], wait: Waiter) -> Any:
        trial = self._trial
        if trial.spec.recording is not None:
            return NotImplemented
        read = self._adapter.toolbox.unrecorded(trial, tool, arguments)
        if read is None or (inspect.iscoroutinefunction(read) and not wait.can_wait):
            return NotImplemented
        token = current_trial.trial.set(None)
        try:
            with trial.watching.unseen():
                if inspect.iscoroutine(reply := read()):
                    reply = await reply if wait.awaits else asyncio.run(reply)
            return plain(reply)
        except Exception as error:
            return error
        finally:
            current_trial.trial.reset(token)

    def start_other(self, given: Mapping[str, Any], disruption: Disruption) -> Any:
        trial = self._trial
        trial.clock_from_s += self._adapter.config.eval.timeout_seconds  # They may take turns.
        self.other = OtherSession(trial, given, disruption)
        return self.other.start(self._play, asynchronous=self._adapter.asynchronous)

    def sorting_changes(self, emit: Callable[[ev.Event], None]) -> Callable[[ev.Event], None]:
        """An observer's `emit`, which leaves the other session's changes to that session."""

        def sort(event: ev.Event) -> None:
            if not (self.other and self.other.takes(event)):
                emit(event)

        return sort
