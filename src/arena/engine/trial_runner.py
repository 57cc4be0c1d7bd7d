"""Loading the agent in a worker, and playing one trial against it."""

from __future__ import annotations

import asyncio
import inspect
import os
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import Any

from arena.adapters.base import Conversation
from arena.adapters.outside import OutsideAdapter
from arena.adapters.proxies.hub import Proxies
from arena.adapters.registry import adapter_class, switch_off_uploads
from arena.adapters.shared_agents import HeldConversations
from arena.conversation.approver import CANNOT_PAUSE, Approver
from arena.conversation.user import User, UserModel
from arena.conversation.waiting import leave_unknown
from arena.engine import handover
from arena.engine.reach import out_of_reach
from arena.engine.sources import users_sources
from arena.engine.stage import Delivery, TrialStage
from arena.engine.unasked_writes import stop_at_unasked_writes
from arena.engine.wire import Setup
from arena.errors import ConfigError
from arena.faults.registry import disruption_in, load_own_faults
from arena.faults.waiting import Waiter, at_once
from arena.files.code import users_traceback
from arena.intercept import current_trial, decorators, trail
from arena.intercept.child_processes import follow_child_processes
from arena.intercept.live import LiveTrial
from arena.intercept.results import describe
from arena.intercept.toolbox import Toolbox
from arena.intercept.wrappers import is_step_limit
from arena.models.settings.config import ArenaConfig
from arena.models.tools import Inventory
from arena.models.trials.events import SHARES_STATE, Prompted
from arena.models.values import clip
from arena.state.backend import Backend
from arena.state.parts import StateError
from reliable_agent.ledger import isolated
from reliable_agent.store import STORE_VARIABLE


class TrialRunner:
    def __init__(self, setup: Setup) -> None:
        config, agent = setup.config, setup.config.agent
        switch_off_uploads()
        if private := os.environ.get("ARENA_PRIVATE_FOLDER"):  # Never the agent's real store.
            os.environ[STORE_VARIABLE] = os.path.join(private, "reliable_agent.db")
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
            cannot_suffer=out_of_reach(adapter, one_object=self._held.exist),
            blind_to_repeats=adapter.blind_to_repeats,
        )

    def play(self, trial: LiveTrial) -> None:
        with self._conversation(trial) as talk:
            with self._setting_up(talk) as pending:
                if pending:
                    asyncio.run(pending)
            current_trial.trial.set(trial)
            if self._proxies:
                self._proxies.begin(talk).result()
            at_once(self._converse(talk))
            if self._proxies:
                self._proxies.finish(talk).result()

    async def aplay(self, trial: LiveTrial) -> None:
        with self._conversation(trial) as talk:
            with self._setting_up(talk) as pending:
                if pending:
                    await pending
            current_trial.trial.set(trial)
            if self._proxies:
                await asyncio.wrap_future(self._proxies.begin(talk))
            await self._converse(talk)
            await self.adapter.finish(talk)
            if self._proxies:
                await asyncio.wrap_future(self._proxies.finish(talk))

    async def _converse(self, talk: Conversation) -> None:
        """It awaits nothing unless the adapter is asynchronous."""
        trial, awaits = talk.trial, self.adapter.asynchronous
        user, disruption = User(trial, self._config, self._user_model), trial.disruption
        is_asked = trial.spec.handover is not None
        while True:
            if not is_asked:
                prompt = await user.asays(talk.messages) if awaits else user.says(talk.messages)
                if prompt is None:
                    break
                _ask(talk, prompt)
            is_asked, turn = False, Delivery(talk, self.adapter, self._answer_at)
            if disruption:
                await disruption.around_turn(turn)
            else:
                turn.hear(await turn.send())
        if disruption:
            await disruption.finish(Waiter(awaits))

    def _stage(self, talk: Conversation) -> TrialStage | None:
        if not (found := disruption_in(talk.trial.spec.faults)):
            return None
        play = self.aplay if self.adapter.asynchronous else self.play
        stage = TrialStage(talk, self.adapter, play)
        trial = talk.trial
        trial.disruption = disruption = found[1](found[0], stage)

        def review(ending: str) -> None:
            if doubt := disruption.doubt():
                trial.end("unknown", doubt)

        trial.before_end(review)
        return stage

    @contextmanager
    def _setting_up(self, talk: Conversation) -> Iterator[Coroutine[Any, Any, object] | None]:
        """Reset the backend, and take the first snapshot. It yields a reset to be awaited."""
        trial = talk.trial
        is_other_session, stage = trial.disruption is not None, self._stage(talk)
        self._held.start_afresh(trial)
        if policy := trial.spec.approvals or self._config.agent.approvals:
            if not self._can_pause:
                leave_unknown(trial, f"The task's {CANNOT_PAUSE}")
            trial.approver = Approver(trial, policy, self._config)
        if is_other_session or not (self._backend.reset or self._backend.source):
            yield None
        else:
            yield from self._preparing_backend(trial, stage)
        if trial.spec.handover:
            with trial.watching.reading():
                handover.take_over(talk, self.adapter)
        if trial.over:
            raise current_trial.TrialOver

    def _preparing_backend(
        self, trial: LiveTrial, stage: TrialStage | None
    ) -> Iterator[Coroutine[Any, Any, object] | None]:
        backend, setting, live = self._backend, "agent.reset failed", trial.spec.recording is None
        resets = not trial.spec.handover and (live or backend.resets_here)
        try:
            with trial.watching.reading():
                done = backend.reset() if backend.reset and resets else None
                yield done if inspect.iscoroutine(done) else None
                setting = "agent.state cannot be read"
                guarded = live and self._must_not_change
                emit = stop_at_unasked_writes(trial) if guarded else trial.emit
                emit = stage.sorting_changes(emit) if stage else emit
                if live and (observer := backend.observe(trial.spec.state_paths, emit)):
                    trial.watching.observers["own"] = observer
        except StateError as error:
            _fail_to_prepare(trial, f"{setting}: {error}.")
        except (Exception, SystemExit) as error:
            _fail_to_prepare(trial, f"{setting}. Mend this error:\n{users_traceback(error)}")
        if backend.source and live and not trial.over:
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
            traceback = clip(users_traceback(error), 20_000)
            reason = f"raised {describe(error)}"
            trial.end("crash", reason, traceback, out_of_steps=is_step_limit(error))


def _fail_to_prepare(trial: LiveTrial, reason: str) -> None:
    if trial.spec.handover:  # It may be only the reset that makes the state.
        trial.end("unknown", handover.STATE_LOST)
    else:
        trial.give_up("refuse", reason)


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
