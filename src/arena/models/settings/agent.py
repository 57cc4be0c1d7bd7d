"""The `agent` section of a config."""

from __future__ import annotations

import re
from typing import Annotated, Any, Literal, get_args

from pydantic import (
    BeforeValidator,
    Field,
    TypeAdapter,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from arena.models.fields import Data, Object, Text, listed
from arena.models.settings.proxies import ProxySettings
from arena.models.settings.state import WORKER_VARIABLE, StateSettings
from arena.models.settings.tool import ToolConfig
from arena.models.settings.user import Approvals

AgentType = Literal[
    "custom",
    "reliable_agent",
    "langchain_react",
    "openai",
    "openai_assistants",
    "openai_agents",
    "pydantic_ai",
    "crewai",
    "strands",
    "http",
    "command",
]

_FRAMEWORKS = ("langchain_react", "openai_agents", "pydantic_ai", "crewai", "strands")
_RUN_BY_STEPS = tuple(name for name in _FRAMEWORKS if name != "crewai")
_NEEDS = {
    "custom": ("entry_point", '"my_agent::run"'),
    "openai_agents": ("entry_point", '"my_agent::agent"'),
    "pydantic_ai": ("entry_point", '"my_agent::agent"'),
    "crewai": ("entry_point", '"my_crew::crew"'),
    "strands": ("entry_point", '"my_agent::agent"'),
    "http": ("url", "http://127.0.0.1:8000/v1/chat/completions"),
    "command": ("command", "[node, agent.js]"),
}
_ONLY_FOR = {
    "entry_point": ("custom", "reliable_agent", *_FRAMEWORKS),
    "deps": _RUN_BY_STEPS,
    "inputs": ("custom", *_FRAMEWORKS, "http", "command"),
    "max_steps": (*_RUN_BY_STEPS, "openai", "openai_assistants", "http"),
    "url": ("http",),
    "headers": ("http",),
    "send_tools": ("http",),
    "command": ("command",),
    "env": ("command",),
    "request": ("http", "command"),
    "response_path": ("custom", *_FRAMEWORKS, "http", "command"),
    "steps_path": ("http", "command"),
}
_SECRET_NAME = re.compile(r"(?i)(authorization|cookie|key|token|secret|password)$")


_BUILT_IN: TypeAdapter[str] = TypeAdapter(AgentType)


def _built_in_or_own(value: Any) -> str:
    if isinstance(value, str) and "::" in value:
        return value
    return _BUILT_IN.validate_python(value)


_AnyType = Annotated[
    str,
    BeforeValidator(_built_in_or_own),
    WithJsonSchema(
        {"type": "string", "anyOf": [{"enum": [*get_args(AgentType)]}, {"pattern": "::"}]}
    ),
]


class AgentConfig(StateSettings, ProxySettings):
    name: Text = Field(description="What reports call the agent.")
    type: _AnyType = Field(description="The kind of agent, or your own adapter as module::Class.")
    entry_point: Text | None = Field(None, description="module::name, or file.py::name.")
    model: Text | None = Field(
        None, description="The model, for an agent that Arena builds or a chat endpoint."
    )
    provider: Text | None = Field(
        None, description="That model's provider, where its name does not say."
    )
    system_prompt: str | None = Field(
        None, description="The instructions, for an agent that Arena builds."
    )
    tools: Annotated[list[ToolConfig], BeforeValidator(listed)] = Field(
        [], description="The tools to intercept, describe or stand in for."
    )
    approvals: Approvals | None = Field(
        None, description="The answer when it pauses: approve, deny or file.py::function."
    )
    audit_logger: Text | None = Field(None, description="The logger that holds the audit trail.")
    allow_real_writes: bool = Field(
        False, description="Let the run call your own write tools, many times over."
    )
    deps: Text | None = Field(None, description="A function that makes the run's dependencies.")
    inputs: Object = Field({}, description="Values for the agent beside the prompt, by name.")
    max_steps: int | None = Field(None, ge=1, description="Model calls allowed in one turn.")
    url: Text | None = Field(None, description="The endpoint of an `http` agent.")
    headers: dict[str, str] = Field({}, description="Sent to `url`. Write a secret as ${VARIABLE}.")
    send_tools: bool = Field(False, description="Offer Arena's tools to the endpoint.")
    command: Text | list[str] | None = Field(None, description="A program and its arguments.")
    env: dict[str, str] = Field({}, description="Variables to add to the program's environment.")
    request: Data = Field(None, description="The JSON to send, with ${prompt} in it.")
    response_path: Text | None = Field(None, description="Where the reply holds the answer.")
    steps_path: Text | None = Field(None, description="Where the reply lists the agent's steps.")

    @property
    def needs_one_worker(self) -> bool:
        """Whether trials in two workers would meet, wherever the state is read from."""
        shared = any(WORKER_VARIABLE not in service.url for service in self.services)
        return bool(self.fixed_addresses or (shared and (self.state or self.reset)))

    @model_validator(mode="before")
    @classmethod
    def _has_no_assistant(cls, data: Any) -> Any:
        if isinstance(data, dict) and "assistant_id" in data:
            raise ValueError(
                "has an assistant_id, but OpenAI shut the Assistants API down on 2026-08-26. "
                "Remove it, and state the assistant's model, system_prompt and tools here"
            )
        return data

    @field_validator("headers")
    @classmethod
    def _holds_no_secret(cls, headers: dict[str, str]) -> dict[str, str]:
        for name, value in headers.items():
            # A config that is read back from a report or the store has its secrets masked.
            if _SECRET_NAME.search(name) and "${" not in value and "[secret:" not in value:
                raise ValueError(
                    f"spells out the value of {name}, and reports include the config. Put it in "
                    "an environment variable and write ${THAT_VARIABLE} in its place"
                )
        return headers

    @model_validator(mode="after")
    def _is_complete(self) -> AgentConfig:
        key, example = _NEEDS.get(self.type, ("name", ""))
        if not getattr(self, key):
            article = "an" if key == "entry_point" else "a"
            raise ValueError(f"needs {article} {key}. Add one, such as {key}: {example}")
        for key, types in _ONLY_FOR.items():
            if getattr(self, key) and self.type not in types and "::" not in self.type:
                raise ValueError(
                    f"has {key}, which type {self.type} does not use. Remove it, or change the "
                    f"type to {' or '.join(types)}"
                )
        for service in self.services if self.type in ("http", "command") else ():
            if not (service.url_variable or service.listen):
                raise ValueError(
                    f"runs outside Arena, and has no way to find the proxy before {service.name!r}."
                    " Give that service a `url_variable` or a `listen` address"
                )
        names = [tool.name for tool in self.tools]
        if repeated := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"lists the tool {repeated!r} twice. Merge the two entries")
        return self
