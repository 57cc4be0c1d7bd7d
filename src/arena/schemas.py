"""JSON schemas of the config and the suite, for editors. They are made from the models."""

from __future__ import annotations

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from arena.models.fields import Section, listed, one_or_listed
from arena.models.settings.config import ArenaConfig
from arena.models.settings.task import Suite
from arena.models.settings.track_name import TrackName
from arena.worlds.registry import WORLDS

Schema = dict[str, Any]
MODELS: dict[str, type[Section]] = {"config": ArenaConfig, "suite": Suite}


class _AsWritten(GenerateJsonSchema):
    """Allows the short forms that the loaders do, so that an editor marks no valid file."""

    def function_before_schema(self, schema: Any) -> Schema:
        full = super().function_before_schema(schema)
        if schema["function"]["function"] not in (listed, one_or_listed):
            return full
        return {"anyOf": [full, full["items"], {"type": "null"}]}

    def str_schema(self, schema: Any) -> Schema:
        # `391` and `true` are text to Arena wherever text is due.
        return {**super().str_schema(schema), "type": ["string", "number", "boolean"]}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def schema_text(kind: str) -> str:
    schema = MODELS[kind].model_json_schema(schema_generator=_AsWritten)
    (_widen_config if kind == "config" else _widen_suite)(schema)
    return json.dumps({"$schema": _AsWritten.schema_dialect, **schema}, indent=1) + "\n"


def _widen_config(schema: Schema) -> None:
    parts = schema["$defs"]
    track = {"anyOf": [{"enum": list(map(str, TrackName))}, {"type": "string", "pattern": "::"}]}
    parts["EvalConfig"]["properties"]["tracks"]["anyOf"] = [
        {"type": "array", "items": track},
        track,
    ]
    agent = parts["AgentConfig"]["properties"]
    _allow(agent["model_proxy"], {"type": "boolean"})
    _allow(agent["mcp"], {"type": "boolean"}, {"$ref": "#/$defs/McpConfig"})
    _allow(parts["McpConfig"]["properties"]["command"], {"type": "string"})
    _allow(agent["services"], {"$ref": "#/$defs/ServiceConfig"})
    _allow(agent["state"], {"type": "string"})
    _allow(parts["ResetConfig"]["properties"]["command"], {"type": "string"})
    for section in ("eval", "output"):
        _allow(schema["properties"][section], {"type": "null"})


def _widen_suite(schema: Schema) -> None:
    parts = schema["$defs"]
    task = parts["Task"]
    task["properties"]["task"] = {**task["properties"]["prompt"], "description": "As `prompt`."}
    task["required"].remove("prompt")
    task["anyOf"] = [{"required": [key]} for key in ("prompt", "task", "turns")]
    for holder in (schema, task):
        holder["properties"]["world"]["anyOf"] = [{"enum": [*WORLDS, None]}]
    for name in ("ExpectedCall", "Turn"):
        parts[name]["type"] = ["object", "string"]
    schema.update(type=["object", "array"], items={"$ref": "#/$defs/Task"})


def _allow(field: Schema, *forms: Schema) -> None:
    own = {key: field.pop(key) for key in list(field) if key not in ("description", "default")}
    field["anyOf"] = [*own.get("anyOf", [own]), *forms]
