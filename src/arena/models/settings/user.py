"""A task's simulated user."""

from __future__ import annotations

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from arena.models.fields import Object, Section, Text, listed
from arena.models.settings.patterns import PATTERN_LIMIT_S, Pattern, search


class Reply(Section):
    when: Pattern = Field(description="A regular expression, in any letter case.")
    say: Text = Field(description="What the user says to an answer in which it is found.")


class UserConfig(Section):
    goal: Text | None = Field(None, description="What the user wants. For `eval.user_model`.")
    facts: Object = Field({}, description="What that model knows, and tells only when asked.")
    replies: Annotated[list[Reply], BeforeValidator(listed)] = Field(
        default_factory=list, description="Rules. The first that matches speaks."
    )
    entry_point: Text | None = Field(
        None, description="A function of the messages. It returns text, or None to end."
    )
    max_turns: int = Field(
        12, ge=1, le=200, description="A conversation that needs more turns is unknown."
    )

    @model_validator(mode="after")
    def _can_speak(self) -> UserConfig:
        if not (self.goal or self.replies or self.entry_point):
            raise ValueError("needs `replies`, an `entry_point` or a `goal`")
        return self

    def reply_to(self, answer: str) -> str | None:
        for reply in self.replies:
            found = search(reply.when, answer, any_case=True)
            if found is None:
                raise TimeoutError(
                    f"user.replies: {reply.when!r} took over {PATTERN_LIMIT_S} s on an answer. "
                    "Remove a repeat that is inside another"
                )
            if found:
                return reply.say
        return None


def _is_a_policy(policy: str) -> str:
    if policy not in ("approve", "deny") and "::" not in policy:
        raise ValueError("must be approve, deny or file.py::function")
    return policy


Approvals = Annotated[Text, AfterValidator(_is_a_policy)]
