"""Serving a model's tool calls, for the agents whose loop Arena runs itself."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from typing import Any

from arena.adapters.base import Conversation
from arena.intercept.current_trial import TrialOver
from arena.intercept.results import describe
from arena.models.trials.events import Audited
from arena.models.values import as_text, clip, plain
from reliable_agent.schemas import converter_for

USUAL_MAX_STEPS = 25
OWN_LOOP = "Arena itself runs this agent's loop, so it would only test Arena."
_LONGEST_STEP = 20_000


def spec_of(tool: Any) -> dict[str, Any]:
    return {"name": tool.name, "description": tool.description, "parameters": tool.input_schema}


async def result_of(tools: Mapping[str, Callable[..., Any]], name: str, arguments: Any) -> str:
    """The text that the model is shown. An error is shown to it too, so that it can recover."""
    if name not in tools:
        return f"Error: there is no tool {name!r}."
    try:
        given = json.loads(arguments or "{}") if isinstance(arguments, str) else arguments
        return as_text(plain(await tools[name](**converter_for(tools[name])(given))))
    except Exception as error:
        return f"Error: {describe(error)}"


def record_step(talk: Conversation, tool: str, arguments: Any) -> None:
    """A tool call that the framework's own result lists is an entry in the agent's trail."""
    text = clip(f"{tool} {as_text(plain(arguments))}", _LONGEST_STEP)
    talk.trial.emit(Audited("steps", text, tool))


def out_of_steps(talk: Conversation, limit: int) -> TrialOver:
    talk.trial.end(
        "timeout", f"gave no answer within {limit} model calls (agent.max_steps)", out_of_steps=True
    )
    return TrialOver()
