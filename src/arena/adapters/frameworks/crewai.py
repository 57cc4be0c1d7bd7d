"""The user's own crew, flow or single agent, on CrewAI."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from typing import Any

import crewai
from crewai.tools import BaseTool
from crewai.tools.base_tool import Tool
from crewai.utilities.string_utils import sanitize_tool_name
from pydantic import create_model

from arena.adapters.base import Conversation
from arena.adapters.frameworks.base import FrameworkAdapter, as_reply, paused, setter
from arena.adapters.frameworks.own_tools import FrameworkTool, intercepts
from arena.adapters.loading.reachable import reachable
from arena.errors import AgentLoadError
from arena.intercept.toolbox import Toolbox
from arena.models.settings.config import ArenaConfig
from arena.models.values import as_text, plain, structured
from reliable_agent.schemas import converter_for

_PLACEHOLDER = re.compile(r"\{([A-Za-z_][\w-]*)\}", re.ASCII)
# With these the members of a crew ask each other, and reach its own memory.
_CREWAIS_OWN = ("crewai.tools.agent_tools", "crewai.tools.memory_tools", "crewai.tools.cache_tools")
_NO_PROMPT = (
    "The prompts did not reach the agent, since none of its inputs holds them. Put ${prompt} in "
    "agent.inputs, or let each task give `inputs` of its own."
)


class CrewAIAdapter(FrameworkAdapter):
    asynchronous = False
    takes_inputs = True
    wanted = "a Crew, a @CrewBase class, a Flow or an Agent"

    def __init__(self, config: ArenaConfig, toolbox: Toolbox) -> None:
        super().__init__(config, toolbox)
        prepare = BaseTool.to_structured_tool

        @functools.wraps(prepare)
        def take_and_prepare(tool: Any) -> Any:  # An MCP server's tools come only at kickoff.
            self._take([tool])
            return prepare(tool)

        setattr(BaseTool, "to_structured_tool", take_and_prepare)  # noqa: B010

    def load_agent(self) -> Any:
        found = super().load_agent()
        if isinstance(found, type) and getattr(found, "is_crew_class", False):
            return lambda: found().crew()
        if isinstance(found, type) and issubclass(found, crewai.Flow):
            return lambda: found()
        if isinstance(found, crewai.Flow):  # It keeps its state, and has no way to be copied.
            raise AgentLoadError(
                f"agent.entry_point: every trial would share this flow's state. Name its class, "
                f"{type(found).__name__}, or a function that makes one."
            )
        return found

    def is_agent(self, found: Any) -> bool:
        return isinstance(found, (crewai.Crew, crewai.Agent, crewai.Flow))

    def examine(self, agent: Any, parts: list[object]) -> None:
        self._take([part for part in parts if isinstance(part, BaseTool)])
        members = [part for part in parts if isinstance(part, crewai.Agent)]
        late = any(member.mcps or member.apps for member in members)
        self.sees_every_tool = not (late or isinstance(agent, crewai.Flow))

    def inputs_wanted(self, agent: Any) -> list[str]:
        if isinstance(agent, crewai.Flow):
            return [name for name in getattr(type(agent.state), "model_fields", ()) if name != "id"]
        return list(dict.fromkeys(_PLACEHOLDER.findall(" ".join(_templates(agent)))))

    def as_tool(self, handed: Any) -> Any:
        def call(**arguments: Any) -> str:
            given = {name: value for name, value in arguments.items() if value is not None}
            return as_text(plain(handed(**converter_for(handed)(given))))

        schema = handed.input_schema
        fields: dict[str, Any] = dict.fromkeys(schema["properties"], (Any, None))
        shown: Any = {"json_schema_extra": lambda made: made.update(schema)}
        model = create_model(handed.name, __config__=shown, **fields)
        described = {"name": handed.name, "description": handed.description}
        return Tool(**described, args_schema=model, func=intercepts(call))

    async def aanswer(self, talk: Conversation) -> object:
        with self.watching(talk) as traffic:
            traffic.framework_reports = False
            session = await self.session(talk)
            agent = session.agent
            if not isinstance(agent, crewai.Flow) and not self._is_new(talk):
                agent = _copy_of(agent)  # A kickoff writes its inputs into the tasks.
            self._take([part for part in reachable(agent) if isinstance(part, BaseTool)])
            result = self._kickoff(talk, agent)
        for message in _messages(result):
            for call in (call.get("function", {}) for call in message.get("tool_calls") or ()):
                self.record_step(talk, call.get("name", ""), structured(call.get("arguments")))
        record = getattr(result, "pydantic", None) or getattr(result, "json_dict", None)
        return as_reply(record or getattr(result, "raw", result))

    def _is_new(self, talk: Conversation) -> bool:
        return self.builds_agents and len(talk.trial.spec.prompts) == 1

    def _kickoff(self, talk: Conversation, agent: Any) -> Any:
        prompt = self.prompt(talk, remembers=False)
        if isinstance(agent, crewai.Agent):
            if inputs := talk.inputs(prompt):
                agent.interpolate_inputs(inputs)
            return agent.kickoff(prompt)
        object.__setattr__(agent, "tracing", False)
        object.__setattr__(agent, "stream", False)
        try:
            return agent.kickoff(inputs=self._inputs(talk, agent, prompt))
        except EOFError:
            if any(task.human_input for task in getattr(agent, "tasks", ())):
                raise paused(talk) from None
            raise

    def _inputs(self, talk: Conversation, agent: Any, prompt: str) -> dict[str, Any]:
        """The prompt goes where `inputs` puts it, or else into the one place that is left."""
        inputs = talk.inputs(prompt)
        lacking = [name for name in self.inputs_wanted(agent) if name not in inputs]
        if len(lacking) == 1 and not talk.inputs_hold_prompt:
            return {**inputs, lacking[0]: prompt}
        # A flow's fields have defaults, and a crew may fill its own in before it starts.
        fills_them = isinstance(agent, crewai.Flow) or agent.before_kickoff_callbacks
        if lacking and not fills_them:
            example = ", ".join(f"{name}: ..." for name in lacking)
            raise talk.refuse(
                f"agent.inputs: the crew's tasks need {', '.join(lacking)}. Add `inputs: "
                f'{{{example}}}` to the agent or to the task, with "${{prompt}}" for the prompt.'
            )
        if not talk.inputs_hold_prompt:
            talk.trial.note("prompt_unused", _NO_PROMPT)
        return inputs

    def _take(self, tools: list[Any]) -> None:
        own = (tool for tool in tools if not type(tool).__module__.startswith(_CREWAIS_OWN))
        self.own.take_all(map(self._read, own))

    def _read(self, tool: Any) -> FrameworkTool:
        slots = ["func"] if isinstance(tool, Tool) else ["_run"]
        if not isinstance(tool, Tool) and type(tool)._arun is not BaseTool._arun:
            slots.append("_arun")
        shown = sanitize_tool_name(tool.name)
        name = tool.name if self.toolbox.names.is_listed(tool.name) else shown
        self.own.names.setdefault(shown, name)
        facts = {"description": tool.description, "parameters": _schema(tool.args_schema)}
        return FrameworkTool(name, {getattr(tool, s): setter(tool, s) for s in slots}, facts)


@functools.lru_cache(maxsize=1024)
def _schema(model: Any) -> dict[str, Any]:
    return {"properties": {}, **model.model_json_schema()}


def _copy_of(agent: Any) -> Any:
    """CrewAI's own copy of a member leaves out its MCP servers and its apps."""
    copied = agent.copy()
    members = (getattr(each, "agents", [each]) for each in (agent, copied))
    for member, twin in zip(*members, strict=True):
        twin.mcps, twin.apps = member.mcps, member.apps
    return copied


def _templates(agent: Any) -> Iterator[str]:
    for task in getattr(agent, "tasks", ()):
        yield task._original_description or task.description
        yield task._original_expected_output or task.expected_output
    for member in getattr(agent, "agents", ()):
        yield member._original_role or member.role
        yield member._original_goal or member.goal
        yield member._original_backstory or member.backstory


def _messages(result: Any) -> list[dict[str, Any]]:
    """Each once: a member that does two tasks carries its earlier messages into the second."""
    outputs = getattr(result, "tasks_output", [result])
    listed = (m for output in outputs for m in getattr(output, "messages", None) or ())
    return list({as_text(plain(m)): m for m in listed if isinstance(m, dict)}.values())
