from __future__ import annotations

import functools
import socket
import subprocess
import sys
from datetime import date
from enum import Enum
from typing import Literal

import jsonschema
import pytest
from pydantic import BaseModel

from reliable_agent.schemas import converter_for, description_of, schema_of


class Speed(Enum):
    FAST = "fast"


class Address(BaseModel):
    city: str


def ship(order_id: str, to: Address, on: date, speed: Speed, box: Literal["s", "l"] | None = None):
    """Ship an order.

    Args:
        order_id: Such as A-17.
    """


GOOD = {"order_id": "A-17", "to": {"city": "Oslo"}, "on": "2026-01-05", "speed": "fast"}


def test_a_signature_becomes_a_schema():
    validator = jsonschema.Draft202012Validator(schema_of(ship))

    assert validator.is_valid(GOOD)
    for change in ({"order_id": 17}, {"to": {}}, {"speed": "slow"}, {"box": "m"}, {"extra": 1}):
        assert not validator.is_valid({**GOOD, **change})
    assert schema_of(ship)["properties"]["order_id"]["description"] == "Such as A-17."
    assert description_of(ship) == "Ship an order."


def test_json_arguments_become_the_annotated_types():
    converted = converter_for(ship)(GOOD)

    assert (converted["to"].city, converted["on"]) == ("Oslo", date(2026, 1, 5))
    assert converted["speed"] is Speed.FAST
    with pytest.raises(ValueError, match="on: "):
        converter_for(ship)({**GOOD, "on": "soon"})


def test_an_odd_annotation_takes_any_value_and_spares_the_others():
    def odd(a: Missing, b: socket.socket, c: 3 + 4, d, e: int, *rest, **more):  # noqa: F821
        pass

    schema = schema_of(odd)

    assert schema["properties"] == {"a": {}, "b": {}, "c": {}, "d": {}, "e": {"type": "integer"}}
    assert "additionalProperties" not in schema


def test_partials_methods_and_builtins_have_schemas():
    class Desk:
        def __call__(self, to: Address):
            pass

    assert "order_id" not in schema_of(functools.partial(ship, "A-17"))["properties"]
    assert "Address" in schema_of(Desk())["$defs"]
    assert schema_of(max) == {"type": "object", "properties": {}}


def test_the_modules_that_every_worker_imports_load_no_heavy_library():
    code = (
        "import sys, reliable_agent.redaction, reliable_agent.schemas;"
        "print(*{'pydantic', 'jsonschema', 'tenacity', 'asyncio'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
