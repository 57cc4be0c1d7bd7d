"""Taking a LangGraph graph on from a pause, as the person's decision has it."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from langchain_core.messages import AIMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.prebuilt import ToolNode
from langgraph.types import Command

from arena.adapters.base import Conversation
from arena.models.trials.approval import DENIED, Decision, Request

_STOPPED = "[The agent was stopped: a person denied its next step.]"


def able_to_resume(graph: Any) -> Any:
    """A graph that is left to its server's checkpointer gets one that lasts for a turn."""
    lacks_one = getattr(graph, "checkpointer", True) is None and hasattr(graph, "channels")
    return graph.copy({"checkpointer": InMemorySaver()}) if lacks_one else graph


class Pauses:
    """Those of one turn."""

    def __init__(
        self, talk: Conversation, graph: Any, names: Mapping[str, str], *, asynchronous: bool
    ) -> None:
        self._talk, self._graph, self._names = talk, graph, names
        self._asynchronous = asynchronous
        self._run = {"configurable": {"thread_id": talk.session_id}}

    async def settle(self, result: Any, invoke: Callable[[Any], Awaitable[Any]]) -> Any:
        """The turn's result, once the graph has no more to ask."""
        while getattr(self._graph, "checkpointer", None) not in (None, True, False):
            state = await self._on_graph("get_state")
            if state.interrupts:
                answers = {one.id: await self._answer(one, state) for one in state.interrupts}
                result = await invoke(Command(resume=answers))
            elif not state.next:
                break
            elif (await self._ask_about_step(state, {})).approved:
                result = await invoke(None)
            elif calls := _pending_calls(state):
                errors = [ToolMessage(DENIED, tool_call_id=c["id"], status="error") for c in calls]
                node = self._tool_node(calls[0]["name"]) or state.next[0]
                await self._on_graph("update_state", {"messages": errors}, node)
                result = await invoke(None)
            else:
                await self._on_graph("update_state", None, "__end__")
                return {"messages": [*state.values.get("messages", ()), AIMessage(_STOPPED)]}
        return result

    async def _answer(self, interrupt: Any, state: Any) -> Any:
        shown = interrupt.value
        if isinstance(shown, dict) and "action_requests" in shown:  # The middleware's form.
            asked = [await self._ask(self._of_call(one)) for one in shown["action_requests"]]
            rejected = {"type": "reject", "message": DENIED}
            return {"decisions": [{"type": "approve"} if a.approved else rejected for a in asked]}
        for call in self._talk.trial.paused:
            raised = call.paused_by.args[0] if call.paused_by and call.paused_by.args else ()
            if any(one.id == interrupt.id for one in raised):
                request = Request(call.tool.info.name, call.asked)
                return (await self._ask(request)).value
        shown = shown if isinstance(shown, dict) else {"value": shown}
        return (await self._ask_about_step(state, shown)).value

    async def _ask_about_step(self, state: Any, shown: dict[str, Any]) -> Decision:
        """One answer stands for all the calls that are waiting, so one denial stops them all."""
        requests = [self._of_call(call) for call in _pending_calls(state)]
        step = Request(next(iter(state.next), "step"), shown, of_step=True)
        decisions = [await self._ask(request) for request in requests or [step]]
        return min(decisions, key=lambda decision: decision.approved)

    async def _ask(self, request: Request) -> Decision:
        talk = self._talk
        return await talk.adecide(request) if self._asynchronous else talk.decide(request)

    def _of_call(self, call: Mapping[str, Any]) -> Request:
        return Request(self._names.get(call["name"], call["name"]), call["args"])

    def _tool_node(self, tool: str) -> str | None:
        for name, node in self._graph.nodes.items():
            if isinstance(node.bound, ToolNode) and tool in node.bound.tools_by_name:
                return str(name)
        return None

    async def _on_graph(self, method: str, *arguments: Any) -> Any:
        if self._asynchronous:
            return await getattr(self._graph, f"a{method}")(self._run, *arguments)
        return getattr(self._graph, method)(self._run, *arguments)


def _pending_calls(state: Any) -> list[Any]:
    messages = state.values.get("messages") if isinstance(state.values, dict) else None
    return list(getattr(messages[-1], "tool_calls", ())) if messages else []
