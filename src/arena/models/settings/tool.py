"""One entry of `agent.tools`."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator, model_validator

from arena.models.fields import Data, Object, Section, Text, Texts, typed
from arena.models.tools import Role


def _condition(value: Any) -> Any:
    if not (value and isinstance(value, (dict, str))):
        raise ValueError("must be fields such as {status: failed}, a text, or file.py::function")
    return typed(value) if isinstance(value, dict) else str(value)


When = Annotated[dict[str, Any] | str, BeforeValidator(_condition)]


class Paging(Section):
    items: Text = Field(description="Where a reply has its list. A path is keys joined by dots.")
    next: Text = Field(description="Where it has the next page's cursor, if there is one.")
    cursor_arg: Text = Field(description="The argument that takes that cursor.")
    more: Text = Field("has_more", description="A flag for further pages, if it has one too.")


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
    writes_when: When | None = Field(None, description="The arguments with which a call writes.")
    failed_when: When | None = Field(None, description="The replies that mean that it failed.")
    succeeded_when: When | None = Field(None, description="The only replies that mean success.")
    undoes: Texts | None = Field(None, description="The tools whose work it takes back.")
    role: Role | None = Field(None, description="For a write that only tells, or keeps a log.")
    requires: Texts | None = Field(
        None, description="The tools that must have given a good reply before it is called."
    )
    needs_approval: bool | None = Field(None, description="Whether a person must approve a call.")
    ignore_args: Texts | None = Field(
        None, description="Arguments that are neither recorded nor compared."
    )
    error_reply: Data = Field(None, description="What the `error_result` fault returns.")
    paging: Paging | None = Field(None, description="How a listing is paged, for `short_page`.")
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

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> ToolConfig:
        for key in ("writes_when", "undoes", "needs_approval"):
            if getattr(self, key) and self.writes is False:
                raise ValueError(f"has `{key}` and `writes: false`. Remove one of them")
        return self

    @property
    def has_reply(self) -> bool:
        """`returns: null` is a reply too, so the value alone cannot say."""
        return "returns" in self.model_fields_set
