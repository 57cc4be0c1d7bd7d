from datetime import date

import pytest

from reliable_agent.errors import SetupError
from reliable_agent.tools import ToolRegistry

AMOUNT = {"type": "number", "maximum": 100}


def tool_with(schema):
    tools = ToolRegistry()
    tools.register("pay", "Pay.", schema, print)
    return tools.get("pay")


def test_a_reference_inside_the_schema_is_followed():
    tool = tool_with({"properties": {"amount": {"$ref": "#/$defs/a"}}, "$defs": {"a": AMOUNT}})

    assert tool.checked({"amount": 40}) == {"amount": 40}
    with pytest.raises(ValueError, match="amount: 400 is greater than"):
        tool.checked({"amount": 400})


def test_a_reference_to_a_file_is_refused_though_the_file_is_there(tmp_path):
    (tmp_path / "amount.json").write_text('{"type": "number"}')

    with pytest.raises(SetupError, match="Nothing is fetched"):
        tool_with({"properties": {"amount": {"$ref": (tmp_path / "amount.json").as_uri()}}})


@pytest.mark.parametrize("amount", [float("nan"), float("-inf"), "40", True, None])
def test_nothing_passes_for_a_number_that_is_not_one(amount):
    with pytest.raises(ValueError, match=r"NaN|not of type"):
        tool_with({"properties": {"amount": AMOUNT}}).checked({"amount": amount})


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"properties": {"a": {"type": "float"}}}, r"invalid at \$.properties.a.type"),
        ({"properties": {"a": {"pattern": "("}}}, "not a 'regex'"),
        ({"properties": {"a": {"$ref": "#/$defs/gone"}}}, "not inside it"),
        ({"type": "string"}, "object"),
        ("{}", "must be a dict"),
    ],
)
def test_a_bad_schema_is_refused_when_it_is_registered(schema, message):
    with pytest.raises(SetupError, match=message):
        tool_with(schema)


def test_a_typed_function_gets_its_types_and_its_name_is_taken():
    def book(day: date, seats: int = 1):
        """Book a room."""

    tools = ToolRegistry([book])

    assert tools.get("book").checked({"day": "2026-01-05"}) == {"day": date(2026, 1, 5)}
    assert tools.get("book").spec.description == "Book a room."
    with pytest.raises(SetupError, match="two tools named 'book'"):
        tools.add(book)
