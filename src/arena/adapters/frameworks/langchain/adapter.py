"""A LangChain agent: built from the config, or the user's own executor or graph."""

from __future__ import annotations

import contextlib
import functools
import inspect
import re
from dataclasses import replace
from typing import Any

import langsmith
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool

from arena.adapters.base import Conversation
from arena.adapters.built_in.base import arenas_request
from arena.adapters.built_in.tool_loop import USUAL_MAX_STEPS, out_of_steps
from arena.adapters.frameworks.base import FrameworkAdapter, Session, paused
from arena.adapters.frameworks.langchain import forms, saved, tools
from arena.adapters.frameworks.langchain.model import builder
from arena.adapters.loading.reachable import reachable
from arena.adapters.model_calls.hosted_tools import note_hosted_tools
from arena.adapters.model_calls.traffic import Traffic
from arena.adapters.transport.paths import steps_of
from arena.errors import AgentLoadError
from arena.files.code import is_library_file
from arena.intercept.toolbox import Toolbox
from arena.intercept.wrappers import is_a
from arena.models.settings.config import ArenaConfig
from reliable_agent.transcript import Usage

_MIDDLEWARE = ("langchain", "AgentMiddleware")
_NO_SYNC = re.compile(r"(?i)\bsync(hronous)? (invocation|implementation|function)")
_NO_STEPS_NOTICE = (
    "The executor returns no steps, so they are not part of its audit trail. To count them, set "
    "`return_intermediate_steps=True`."
)


class LangChainAdapter(FrameworkAdapter):
    asynchronous = False
    takes_inputs = True
    can_pause = True
    wanted = "an AgentExecutor or a compiled graph"

    def __init__(self, config: ArenaConfig, toolbox: Toolbox) -> None:
        self._built = not config.agent.entry_point
        self._form: forms.Form | None = None
        super().__init__(config, toolbox)
        langsmith.configure(enabled=False)
        tools.take_when_run(self.own)

    def load_agent(self) -> Any:
        if self._built:
            self.asynchronous = True
            tools.unwrap_listed(self.toolbox)
            return builder(self)
        found = super().load_agent()
        if inspect.ismethod(found) and found.__name__ in ("invoke", "ainvoke"):
            self.asynchronous = found.__name__ == "ainvoke"
            return found.__self__
        return found

    def is_agent(self, found: Any) -> bool:
        return isinstance(found, Runnable)

    def examine(self, agent: Any, parts: list[object]) -> None:
        self._form, core = self._form_of(agent, parts), forms.core_of(agent)
        self.can_pause = hasattr(core, "channels")
        tools.take_all(self.own, [part for part in parts if isinstance(part, BaseTool)])
        self.asynchronous |= any(map(_needs_loop, parts))
        self.sees_every_tool = not any(map(_may_act_unseen, parts))
        audited = "enterprise_realism" in map(str, self.config.eval.tracks)
        if audited and getattr(core, "return_intermediate_steps", None) is False:
            self.notices.append(_NO_STEPS_NOTICE)

    def _form_of(self, agent: Any, parts: list[object]) -> forms.Form:
        return forms.form_of(agent, parts, self.config.input_names)

    def as_tool(self, handed: Any) -> Any:
        return tools.arenas_tool(handed, shows_errors=self._built)

    async def aanswer(self, talk: Conversation) -> object:
        blameless = arenas_request(talk) if self._built else contextlib.nullcontext()
        with blameless, self.watching(talk) as traffic:
            session, form = await self._open(talk)
            prompt = self.prompt(talk, remembers=form.remembers)
            given = talk.inputs(prompt)
            for name in form.needs - given.keys():
                raise talk.lacks_input(name)
            inputs = form.inputs(session, prompt, given)
            resumes = talk.trial.approver is not None and hasattr(session.agent, "channels")
            if resumes:
                result = await self._through_pauses(talk, session, inputs, given, traffic)
            else:
                result = await self._invoke(talk, session, inputs, given, traffic)
            waits = not resumes and await self._is_waiting(talk, session, result)
        reply, steps = forms.read_result(result, session, prompt)
        for tool, arguments in steps:
            self.record_step(talk, tool, arguments)
        if waits:
            raise paused(talk) if talk.trial.approver else talk.paused()
        first = "".join(steps_of(self.config.agent.response_path or "")[:1])
        if isinstance(result, dict) and first in result:  # The answer is in the graph's state.
            return {first: result[first]}
        return result if reply is None and form.input_key is None else reply

    def history_of(self, talk: Conversation) -> object:
        graph = talk.state and forms.core_of(talk.state.agent)
        return saved.SavedThread.of(graph, talk.session_id) or super().history_of(talk)

    async def _through_pauses(
        self, talk: Conversation, session: Session, inputs: Any, given: Any, traffic: Traffic
    ) -> Any:
        from arena.adapters.frameworks.langchain.approvals import Pauses, able_to_resume

        lasting = replace(session, agent=able_to_resume(session.agent))
        invoke = functools.partial(self._invoke, talk, lasting, given=given, traffic=traffic)
        pauses = Pauses(talk, lasting.agent, self.own.names, asynchronous=self.asynchronous)
        return await pauses.settle(await invoke(inputs), invoke)

    async def _is_waiting(self, talk: Conversation, session: Session, result: Any) -> bool:
        """A graph that stops at `interrupt_before` or `interrupt_after` leaves no mark."""
        graph = forms.core_of(session.agent)
        if not isinstance(result, dict) or result.get("__interrupt__"):
            return isinstance(result, dict)
        if getattr(graph, "checkpointer", None) not in (None, True, False):
            run = {"configurable": {"thread_id": talk.session_id}}
            state = await graph.aget_state(run) if self.asynchronous else graph.get_state(run)
            return bool(state.next)
        stops = (getattr(graph, f"interrupt_{when}_nodes", ()) for when in ("before", "after"))
        last = (result.get("messages") or [None])[-1]
        answered = getattr(last, "type", None) == "ai" and not getattr(last, "tool_calls", None)
        return any(stops) and not answered

    async def _open(self, talk: Conversation) -> tuple[Session, forms.Form]:
        fresh, session = talk.state is None, await self.session(talk)
        if fresh:
            session.agent = forms.with_own_memory(session.agent)
        if isinstance(session.history, saved.SavedThread):
            session.history.put_into(forms.core_of(session.agent))
            session.history = None
            talk.trial.note("checkpointer_carried", saved.NOTICE)
        try:
            self._form = self._form or self._form_of(session.agent, reachable(session.agent))
        except AgentLoadError as error:
            raise talk.refuse(str(error)) from None
        return session, self._form

    async def _invoke(
        self,
        talk: Conversation,
        session: Session,
        inputs: Any,
        given: dict[str, Any],
        traffic: Traffic,
    ) -> Any:
        limit = self.config.agent.max_steps or (USUAL_MAX_STEPS if self._built else None)
        ids = {"session_id": talk.session_id, "message_id": talk.message_id}
        run = {
            "callbacks": [_Observer(talk, traffic, limit)],
            "configurable": {**ids, **given, "thread_id": talk.session_id},
        }
        options = {} if session.deps is None else {"context": session.deps}
        if self.asynchronous:
            return await session.agent.ainvoke(inputs, run, **options)
        try:
            return session.agent.invoke(inputs, run, **options)
        except (NotImplementedError, TypeError) as error:
            if not _NO_SYNC.search(str(error)):
                raise
        raise talk.refuse(_ASYNC_ONLY)


_ASYNC_ONLY = (
    "agent.entry_point: part of this agent is async only. Add .ainvoke to the entry point, as in "
    '"my_agent::graph.ainvoke", or make the function that builds it an `async def`.'
)


class _Observer(BaseCallbackHandler):
    run_inline = True

    def __init__(self, talk: Conversation, traffic: Traffic, limit: int | None) -> None:
        self._talk, self._traffic, self._limit = talk, traffic, limit
        self._models: dict[Any, str] = {}

    def on_llm_start(self, serialized: Any, prompts: Any, *, run_id: Any, **more: Any) -> None:
        if self._limit and len(self._models) >= self._limit:
            raise out_of_steps(self._talk, self._limit)
        note_hosted_tools(self._talk.trial, more.get("invocation_params") or {})
        self._models[run_id] = (more.get("metadata") or {}).get("ls_model_name", "")

    def on_chat_model_start(self, serialized: Any, messages: Any, **more: Any) -> None:
        self.on_llm_start(serialized, messages, **more)

    def on_llm_end(self, response: Any, *, run_id: Any, **more: Any) -> None:
        message = getattr(response.generations[0][0], "message", None)
        usage = None
        if counts := getattr(message, "usage_metadata", None):
            cache = counts.get("input_token_details", {})
            cached = (cache.get("cache_read") or 0, cache.get("cache_creation") or 0)
            usage = Usage(counts["input_tokens"], counts["output_tokens"], *cached)
        self._traffic.report(self._models.get(run_id, ""), usage)


def _may_act_unseen(part: Any) -> bool:
    """Whether it is a graph's node that runs the user's own code, which needs no tool to write."""
    if type(part).__name__ != "PregelNode":
        return False
    steps = [part.bound]
    for step in steps:  # A subgraph's nodes are parts too, and are asked in their turn.
        held = vars(step)
        steps += filter(None, (held.get(name) for name in ("bound", "runnable", "first", "last")))
        steps += [*held.get("middle", ()), *held.get("fallbacks", ())]
        if not is_library_file(inspect.getfile(type(step))):
            return True
        if any(_is_users_own(held.get(name)) for name in ("func", "afunc")):
            return True
    return False


def _is_users_own(function: Any) -> bool:
    while isinstance(function, functools.partial):
        function = next(filter(callable, function.args), function.func)
    if function is None or is_a(type(getattr(function, "__self__", None)), *_MIDDLEWARE):
        return False
    code = getattr(function, "__code__", None) or getattr(function.__call__, "__code__", None)
    return code is not None and not is_library_file(code.co_filename)


def _needs_loop(part: object) -> bool:
    """Whether this part of an agent works only under `ainvoke`."""
    kind = type(part)
    if isinstance(part, BaseTool):
        return tools.needs_loop(part)
    if isinstance(part, Runnable):
        return bool(vars(part).get("afunc")) and not vars(part).get("func")
    if kind.__name__.startswith("Async") and kind.__name__.endswith("Saver"):
        return True
    base = next((c for c in kind.__mro__ if c.__name__ == "AgentMiddleware"), None)
    return base is not None and any(
        getattr(kind, f"a{hook}") is not getattr(base, f"a{hook}")
        and getattr(kind, hook) is getattr(base, hook)
        for hook in ("wrap_model_call", "wrap_tool_call")
    )
