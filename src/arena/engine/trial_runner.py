"""Loading the agent in a worker, and playing one trial against it."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import Any

from arena.adapters.base import Conversation
from arena.adapters.loading.shared_agents import HeldConversations
from arena.adapters.proxies.hub import Proxies
from arena.adapters.registry import adapter_class, switch_off_uploads
from arena.adapters.transport.outside import OutsideAdapter
from arena.conversation.approver import CANNOT_PAUSE, Approver
from arena.conversation.user import User, UserModel
from arena.conversation.waiting import leave_unknown
from arena.engine.answers import hear
from arena.engine.sources import users_sources
from arena.engine.unasked_writes import stop_at_unasked_writes
from arena.engine.wire import Setup
from arena.errors import ConfigError
from arena.faults.registry import load_own_faults
from arena.files.code import users_traceback
from arena.intercept import current_trial, decorators, trail
from arena.intercept.child_processes import follow_child_processes
from arena.intercept.live import LiveTrial
from arena.intercept.results import describe
from arena.intercept.toolbox import Toolbox
from arena.models.settings.config import ArenaConfig
from arena.models.trials.events import SHARES_STATE, Prompted
from arena.models.trials.tools import Inventory
from arena.models.values import clip
from arena.state.backend import Backend
from arena.state.parts import StateError
from reliable_agent.ledger import isolated


class TrialRunner:
    def __init__(self, setup: Setup) -> None:
        config, agent = setup.config, setup.config.agent
        switch_off_uploads()
        current_trial.follow_thread_pools()
        current_trial.trial.set(None)
        self._config = config
        # Before a proxy's address takes the provider's place in the environment.
        self._user_model, user_notice = _open_user_model(config)
        toolbox = decorators.toolbox = Toolbox(agent, config.folder)
        follow_child_processes(toolbox)
        self._proxies = Proxies(config, toolbox) if agent.has_proxies else None
        toolbox.adopt_entry_points()
        config = self._proxies.for_adapter(config) if self._proxies else config
        self.adapter = adapter = adapter_class(agent.type, config.folder)(config, toolbox)
        if not adapter.takes_inputs and "::" not in agent.type:
            adapter.refuse_unused_inputs((), f"Type {agent.type} has no place for inputs.")
        self._can_pause = adapter.can_pause or bool(agent.mcp)
        if agent.approvals and not self._can_pause:
            raise ConfigError(f"agent.{CANNOT_PAUSE}.")
        adapter.notices += filter(None, [user_notice])
        self._inputs = agent.inputs
        self._answer_at = None if isinstance(adapter, OutsideAdapter) else agent.response_path
        self._held = HeldConversations(adapter)
        if self._proxies:
            self._proxies.join(adapter)
        load_own_faults(config.eval.faults, config.folder)
        self._backend = Backend(config)
        self._must_not_change = bool(agent.state) and not agent.allow_real_writes
        for logger in filter(None, {agent.audit_logger, trail.GUARD_LOGGER}):
            trail.listen_to_logger(logger)
        trail.listen_to_spans(scored="enterprise_realism" in config.eval.tracks)
        self.inventory = Inventory(
            tools=toolbox.announce(setup.worlds, offers=adapter.offers_tools),
            complete=adapter.sees_every_tool,
            finds_tools_late=adapter.finds_tools_late,
            notices=adapter.notices,
            sources=users_sources(config),
            requests=self._proxies.named_requests() if self._proxies else {},
        )

    def play(self, trial: LiveTrial) -> None:
        with self._conversation(trial) as talk:
            with self._setting_up(trial) as pending:
                if pending:
                    asyncio.run(pending)
            current_trial.trial.set(trial)
            if self._proxies:
                self._proxies.begin(talk).result()
            user = User(trial, self._config, self._user_model)
            while (prompt := user.says(talk.messages)) is not None:
                _ask(talk, prompt)
                hear(talk, self.adapter.answer(talk), self._answer_at)
            if self._proxies:
                self._proxies.finish(talk).result()

    async def aplay(self, trial: LiveTrial) -> None:
        with self._conversation(trial) as talk:
            with self._setting_up(trial) as pending:
                if pending:
                    await pending
            current_trial.trial.set(trial)
            if self._proxies:
                await asyncio.wrap_future(self._proxies.begin(talk))
            user = User(trial, self._config, self._user_model)
            while (prompt := await user.asays(talk.messages)) is not None:
                _ask(talk, prompt)
                hear(talk, await self.adapter.aanswer(talk), self._answer_at)
            await self.adapter.finish(talk)
            if self._proxies:
                await asyncio.wrap_future(self._proxies.finish(talk))

    @contextmanager
    def _setting_up(self, trial: LiveTrial) -> Iterator[Coroutine[Any, Any, object] | None]:
        """Reset the backend, and take the first snapshot. It yields a reset to be awaited."""
        self._held.start_afresh(trial)
        if policy := trial.spec.approvals or self._config.agent.approvals:
            if not self._can_pause:
                leave_unknown(trial, f"The task's {CANNOT_PAUSE}")
            trial.approver = Approver(trial, policy, self._config)
        backend, setting, live = self._backend, "agent.reset failed", trial.spec.recording is None
        if not (backend.reset or backend.source):
            yield None
            return
        try:
            with trial.watching.reading():
                done = backend.reset() if backend.reset and (live or backend.resets_here) else None
                yield done if inspect.iscoroutine(done) else None
                setting = "agent.state cannot be read"
                guarded = live and self._must_not_change
                emit = stop_at_unasked_writes(trial) if guarded else trial.emit
                if live and (observer := backend.observe(trial.spec.state_paths, emit)):
                    trial.watching.observers["own"] = observer
        except StateError as error:
            trial.give_up("refuse", f"{setting}: {error}.")
        except (Exception, SystemExit) as error:
            trial.give_up("refuse", f"{setting}. Mend this error:\n{users_traceback(error)}")
        if trial.over:
            raise current_trial.TrialOver
        if backend.source and live:
            trial.note(SHARES_STATE, backend.sharing)
            if backend.source.in_process:
                trial.tell("state_in_process")

    @contextmanager
    def _conversation(self, trial: LiveTrial) -> Iterator[Conversation]:
        talk = Conversation(trial, self._inputs)
        try:
            with isolated():  # Or a guard would take this trial's write for a repeat of the last's.
                yield talk
            trial.end("ok")
        except BaseException as error:  # `sys.exit` in the agent fails its trial, not the worker.
            if not trial.over:
                self._blame(talk, error)

    def _blame(self, talk: Conversation, error: BaseException) -> None:
        trial = talk.trial
        if outage := self.adapter.outage(error, talk):
            op = "halt" if outage.retry_in_s is None else "later"
            trial.give_up(op, str(outage), wait_s=outage.retry_in_s)
        else:
            trial.end("crash", f"raised {describe(error)}", clip(users_traceback(error), 20_000))


def _open_user_model(config: ArenaConfig) -> tuple[UserModel | None, str | None]:
    if not (config.eval.user_model or config.eval.user_provider):
        return None, None
    from arena.conversation.model_user import open_user_model

    return open_user_model(config.eval)


def _ask(talk: Conversation, prompt: str) -> None:
    if talk.trial.over:
        raise current_trial.TrialOver
    if talk.messages:
        talk.trial.watching.turn_ends()
        if talk.trial.spec.user:
            talk.trial.clock_from_s = talk.trial.elapsed_s
    talk.messages.append({"role": "user", "content": prompt})
    talk.trial.emit(Prompted(prompt))
