"""The reply has the same values under other names, as a new version of an API gives them."""

import json
from typing import Any

from arena.faults.base import ToolFault
from arena.models.values import structured


class SchemaDrift(ToolFault):
    happened = "ran but its reply had renamed fields"
    runs_tool = True
    place, lasting_place = 5, 13
    ranks = (6, 3)

    def spoil(self, reply: Any) -> Any:
        data = structured(reply)
        drifted = _renamed(data)
        if drifted == data:
            return reply
        return json.dumps(drifted, ensure_ascii=False) if isinstance(reply, str) else drifted


def _renamed(data: Any) -> Any:
    if isinstance(data, list):
        return [_renamed(item) for item in data]
    if not isinstance(data, dict):
        return data
    return {_new_name(key): _renamed(value) for key, value in data.items()}


def _new_name(key: str) -> str:
    first, *rest = key.split("_")
    camel = first + "".join(word.title() for word in rest)
    return camel if camel != key else f"{key}_v2"
