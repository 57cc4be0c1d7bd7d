"""One entry of `agent.tools`."""

from __future__ import annotations

from typing import Any

from pydantic import Field, field_validator

from arena.models.fields import Data, Object, Section, Text, Texts


class ToolConfig(Section):
    name: Text = Field(description="The name that the agent and the suite use.")
    type: str | None = Field(None, description="A label for the reader. It changes nothing.")
    description: str = Field(
        "", description="What a model is told of it. By default, the docstring."
    )
    entry_point: Text | None = Field(None, description="The real function: module::function.")
    writes: bool | None = Field(None, description="Whether a call changes anything.")
    idempotency_arg: Text | None = Field(
        None, description="Calls with the same non-empty value of this argument are one effect."
    )
    idempotent: bool | None = Field(None, description="Whether a repeat changes nothing more.")
    identity_args: Texts | None = Field(
        None, description="The arguments that make two writes the same write."
    )
    lookup: Text | None = Field(None, description="The tool that shows whether this write ran.")
    parameters: Object | None = Field(None, description="The arguments, as a JSON schema.")
    returns: Data = Field(None, description="A fixed reply, served in place of the real tool.")
    raises: Text | dict[str, Text] | None = Field(
        None, description="The exception class that faults raise, or one for each kind of fault."
    )
    handoff: bool | None = Field(None, description="Whether it hands the case to a person.")
    external: bool | None = Field(None, description="Whether its arguments go to a third party.")
    guessed: bool | None = Field(
        None, description="Written by `arena init`. Delete it to confirm the entry."
    )

    @field_validator("parameters")
    @classmethod
    def _is_a_schema(cls, schema: dict[str, Any] | None) -> dict[str, Any] | None:
        if schema and not isinstance(schema.get("properties", None), dict):
            if schema.get("type") != "object":
                raise ValueError(
                    "must be a JSON schema, such as "
                    "{type: object, properties: {order_id: {type: string}}}"
                )
            return {**schema, "properties": {}}
        return schema

    @property
    def has_reply(self) -> bool:
        """`returns: null` is a reply too, so the value alone cannot say."""
        return "returns" in self.model_fields_set
