"""The keys of `agent` that say how to read the backend's state, and how to put it back."""

from __future__ import annotations

import shlex
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from arena.models.fields import Section, Text, Texts, listed

WORKER_VARIABLE = "ARENA_WORKER"

StatePath = Text | Annotated[list[Text], Field(min_length=1)]
"""Keys joined by dots, or a list of keys."""


class StateConfig(Section):
    source: Text = Field(
        description="module::name, a database's URL, a folder as ./data/, or a URL that gives JSON."
    )
    ignore: Annotated[list[StatePath], BeforeValidator(listed)] = Field(
        [], description="Paths whose changes do not count. `*` stands for any key or record."
    )


class ResetConfig(Section):
    command: Annotated[
        list[str] | None, BeforeValidator(lambda c: shlex.split(c) if isinstance(c, str) else c)
    ] = Field(None, min_length=1, description="A program to run, in the config's folder.")
    url: Text | None = Field(None, description="An address to POST to.")

    @model_validator(mode="after")
    def _names_one_way(self) -> ResetConfig:
        if bool(self.command) == bool(self.url):
            raise ValueError("needs `command` or `url`, and only one of them")
        return self


def _source(value: Any) -> Any:
    return {"source": value} if isinstance(value, str) else value


class StateSettings(Section):
    state: Annotated[StateConfig | None, BeforeValidator(_source)] = Field(
        None, description="The backend's state, which Arena reads to see what each call changed."
    )
    reset: Text | ResetConfig | None = Field(
        None, description="A function, `command` or `url` that puts it back before each trial."
    )
    invariants: Texts = Field([], description="Functions that judge the state after each trial.")

    @model_validator(mode="after")
    def _has_state_to_judge(self) -> StateSettings:
        if self.invariants and not self.state:
            raise ValueError("has `invariants` but no `state` to give them. Add one")
        return self
