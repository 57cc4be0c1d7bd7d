"""How a turn goes into each form of LangChain agent, and how its answer comes out."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from langchain_core.chat_history import InMemoryChatMessageHistory
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, convert_to_messages
from langchain_core.prompts import BasePromptTemplate, MessagesPlaceholder
from langchain_core.runnables import RunnableAssign, RunnableBinding
from langchain_core.runnables.history import RunnableWithMessageHistory

from arena.adapters.frameworks.base import Session, as_reply
from arena.errors import AgentLoadError

_HISTORY = "chat_history"


@dataclass(frozen=True, slots=True)
class Form:
    input_key: str | None = "messages"
    """Where the prompt goes. None where `agent.inputs` says."""
    keeps_turns: bool = False
    """Whether the agent has a memory or a checkpointer of its own."""
    history_as: str | None = None
    """How an executor's prompt takes earlier turns, if it does: as "messages" or as "text"."""
    keys: frozenset[str] = frozenset()
    """The inputs that go into the graph's state or the executor's prompt."""
    needs: frozenset[str] = frozenset()

    @property
    def remembers(self) -> bool:
        return self.input_key == "messages" or self.keeps_turns or self.history_as is not None

    def inputs(self, session: Session, prompt: str, given: dict[str, Any]) -> dict[str, Any]:
        earlier = [] if self.keeps_turns else session.history or []
        inputs = {name: value for name, value in given.items() if name in self.keys}
        if self.input_key == "messages":
            return {**inputs, "messages": [*earlier, HumanMessage(prompt)]}
        if self.input_key:
            inputs[self.input_key] = prompt
        if self.history_as and not self.keeps_turns:
            lines = (f"{message.type.title()}: {message.text}" for message in earlier)
            inputs[_HISTORY] = earlier if self.history_as == "messages" else "\n".join(lines)
        return inputs


def core_of(agent: Any) -> Any:
    """What is inside `with_config` and `with_retry`."""
    while isinstance(agent, RunnableBinding) or type(agent).__name__ == "RunnableRetry":
        agent = agent.bound
    return agent


def form_of(agent: Any, parts: list[object], given: frozenset[str]) -> Form:
    core = core_of(agent)
    if isinstance(core, RunnableWithMessageHistory):
        return Form(core.input_messages_key or "input", keeps_turns=True, keys=given)
    in_state = given.intersection(getattr(core, "channels", ()))
    if "messages" in getattr(core, "channels", ()):
        return Form(keeps_turns=bool(core.checkpointer), keys=in_state)
    if in_state:
        return Form(None, keys=in_state)
    if not hasattr(core, "input_keys"):
        raise AgentLoadError(
            f"agent.entry_point: this {type(core).__name__} is neither an AgentExecutor nor a "
            "graph with `messages` in its state, so Arena cannot tell where the prompt goes. "
            'For a graph, name the key, as in `inputs: {question: "${prompt}"}`. Or call it from '
            "a function of the prompt, and use `type: custom`."
        )
    history_as = _place_for_history(parts)
    remembered = getattr(core.memory, "memory_variables", ())
    taken = core.input_keys or _prompt_variables(core)
    keys = [key for key in taken if key != _HISTORY and key not in remembered]
    needs = given.intersection(keys)
    keys = [key for key in keys if key not in given]
    if len(keys) > 1:
        raise AgentLoadError(
            f"agent.entry_point: the agent takes {', '.join(sorted(keys))}, and Arena has only a "
            "prompt to give. Fill the others with agent.inputs or `prompt.partial(...)`, or "
            " use `type: custom`."
        )
    input_key = next(iter(keys), None if needs else "input")
    return Form(input_key, core.memory is not None, history_as, needs, needs)


def _prompt_variables(executor: Any) -> list[str]:
    """An executor over a runnable declares no inputs. They are what its prompt still lacks."""
    runnable = core_of(getattr(getattr(executor, "agent", None), "runnable", None))
    filled = {"intermediate_steps"}
    for step in getattr(runnable, "steps", ()):
        if isinstance(step, BasePromptTemplate):
            lacking = [name for name in step.input_variables if name not in filled]
            return lacking or [name for name in step.optional_variables if name == "messages"]
        if not isinstance(step, RunnableAssign):
            break  # It may rename what it is given.
        filled.update(step.mapper.steps__)
    return []


def _place_for_history(parts: list[object]) -> str | None:
    if any(isinstance(p, MessagesPlaceholder) and p.variable_name == _HISTORY for p in parts):
        return "messages"
    prompts = (part for part in parts if isinstance(part, BasePromptTemplate))
    return "text" if any(_HISTORY in prompt.input_variables for prompt in prompts) else None


def with_own_memory(agent: Any) -> Any:
    """An executor's memory is one object, so each trial gets a copy of it as it was loaded."""
    if (core := core_of(agent)) is not agent:
        return agent.model_copy(update={"bound": with_own_memory(agent.bound)})
    if (memory := getattr(core, "memory", None)) is None:
        return agent
    if hasattr(memory, "chat_memory"):
        history = InMemoryChatMessageHistory(messages=list(memory.chat_memory.messages))
        memory = memory.model_copy(update={"chat_memory": history})
    else:
        memory = copy.deepcopy(memory)
    return agent.model_copy(update={"memory": memory})


def read_result(result: Any, session: Session, prompt: str) -> tuple[object, list[tuple[str, Any]]]:
    """The reply, and the tool calls that the result lists. The turn joins the session's history."""
    earlier = session.history or []
    if not isinstance(result, dict):
        return _text(result), []
    if "output" in result or "messages" not in result:
        reply = _text(result.get("output"))
        session.history = [*earlier, HumanMessage(prompt), AIMessage(str(reply))]
        return reply, [(a.tool, a.tool_input) for a, _ in result.get("intermediate_steps", ())]
    session.history = messages = convert_to_messages(result["messages"])
    turn = list(_this_turn(messages, earlier, prompt))[::-1]
    steps = [(c["name"], c["args"]) for m in turn for c in getattr(m, "tool_calls", ())]
    if result.get("structured_response") is not None:
        return as_reply(result["structured_response"]), steps
    return (_text(turn[-1]) if turn else None), steps


def _this_turn(
    messages: list[BaseMessage], earlier: list[BaseMessage], prompt: str
) -> Iterator[BaseMessage]:
    """From the last message back. A middleware may have trimmed or rewritten those before."""
    old = {message.id for message in earlier if message.id}
    for message in reversed(messages):
        if message.id in old or (message.type == "human" and message.content == prompt):
            return
        if message.type != "human":
            yield message


def _text(output: Any) -> object:
    if isinstance(output, list) and all(isinstance(b, dict) and "type" in b for b in output):
        output = AIMessage(output)  # Content blocks, as an executor passes on from Anthropic.
    return str(output.text) if isinstance(output, BaseMessage) else as_reply(output)
