"""What agents outside the worker share: how a turn is sent, and how a JSON reply is read."""

from __future__ import annotations

from typing import Any

from arena.adapters.base import Adapter, Conversation
from arena.adapters.transport import template
from arena.adapters.transport.paths import at_path
from arena.errors import ConfigError
from arena.intercept.live import LiveTrial
from arena.models.trials.events import MISFIT, Audited
from arena.models.values import as_text, clip

_LONGEST_STEP = 20_000


class Misfit(Exception):
    """A request was refused, or a reply is unreadable. The text follows "The agent"."""


class OutsideAdapter(Adapter):
    takes_inputs = True
    _names: set[str]

    def read_templates(self, **templates: Any) -> set[str]:
        """Check the settings that may hold `${NAME}`, and return the names that they use."""
        known = (*template.TURN_VALUES, *self.config.agent.proxy_variables)
        known += tuple(sorted(self.config.input_names))
        for key, value in templates.items():
            template.check(value, f"agent.{key}", known)
        self._names = template.names_in(list(templates.values()))
        self.refuse_unused_inputs(self._names, "Write it as ${name} in agent.request.")
        self._names |= template.names_in(self.config.agent.inputs)
        if self.config.agent.request is not None and not self._names & {"prompt", "messages"}:
            raise ConfigError(
                "agent.request: the agent would never get the prompt. Put ${prompt} or "
                "${messages} in it."
            )
        self.blind_to_repeats = not self._names & {"session_id", "message_id"}
        return self._names

    def values_of(self, talk: Conversation) -> dict[str, Any]:
        remembers = bool(self._names & {"messages", "session_id"})
        prompt = talk.prompt_with(turns=not remembers, record="context" not in self._names)
        inputs = talk.inputs(prompt)
        for name in (self._names & self.config.input_names) - inputs.keys():
            raise talk.lacks_input(name)
        return {**inputs, **talk.turn_values(prompt)}

    def read_reply(self, talk: Conversation, reply: Any) -> object:
        agent = self.config.agent
        answer = at_path(reply, agent.response_path or "")
        if isinstance(answer, (int, float)):
            answer = as_text(answer)
        if not isinstance(answer.get("response") if isinstance(answer, dict) else answer, str):
            where = f"at `{agent.response_path}`" if agent.response_path else "where it is due"
            raise Misfit(
                f"replied with no text {where} (agent.response_path): {clip(as_text(reply), 300)}"
            )
        self.read_steps(talk, reply)
        return answer

    def read_steps(self, talk: Conversation, reply: Any) -> None:
        path = self.config.agent.steps_path
        steps = at_path(reply, path) if path else None
        for step in steps if isinstance(steps, list) else filter(None, [steps]):
            talk.trial.emit(Audited("steps", clip(as_text(step), _LONGEST_STEP)))

    def end_in_doubt(
        self,
        trial: LiveTrial,
        reason: str,
        output: str = "",
        *,
        code: str = MISFIT,
        advice: str = "Check the config",
    ) -> None:
        """A crash, if any exchange works. Until one has, the config is likelier to be wrong."""
        if not trial.struck:
            trial.note(code, advice)
        trial.end("crash", reason, output)
