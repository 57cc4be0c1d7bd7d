import asyncio
import inspect
import json
import random
import urllib.error
from types import SimpleNamespace

import pytest
from pydantic import BaseModel

from reliable_agent.errors import InvalidResult, SetupError, ToolError
from reliable_agent.guards import audited, conversation, idempotent, retry, validated
from reliable_agent.reliability import RetryPolicy

RECEIPT = {"type": "object", "required": ["refund_id"]}


class Receipt(BaseModel):
    refund_id: str


def playing(*outcomes):
    def tool():
        outcome = outcomes[min(tool.calls, len(outcomes) - 1)]
        tool.calls += 1
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    tool.calls = 0
    return tool


def http_error(status, **headers):
    error = Exception()
    error.response = SimpleNamespace(status_code=status, headers=headers)
    return error


@pytest.mark.parametrize(
    "error",
    [
        TimeoutError(),
        ConnectionResetError(),
        http_error(503),
        urllib.error.URLError(TimeoutError()),
    ],
)
def test_retry_outlasts_a_passing_failure(error):
    assert retry(playing(error, error, "ok"), wait_initial_seconds=0)() == "ok"


@pytest.mark.parametrize("error", [PermissionError(), KeyError(), http_error(404), ToolError("no")])
def test_retry_leaves_any_other_failure_alone(error):
    tool = playing(error, "ok")

    with pytest.raises(type(error)):
        retry(tool)()
    assert tool.calls == 1


def test_retry_is_bounded_and_raises_the_tools_own_error():
    tool = playing(KeyError("gone"))

    with pytest.raises(KeyError, match="gone"):
        retry(on=KeyError, max_retries=4, wait_initial_seconds=0)(tool)()
    assert tool.calls == 5


def test_waits_double_with_jitter_and_follow_retry_after_up_to_the_cap():
    policy, state = RetryPolicy(), random.getstate()
    waits = {policy.wait_seconds(3, TimeoutError()) for _ in range(50)}

    assert len(waits) > 1 and min(waits) >= 1 and max(waits) <= 2
    assert policy.wait_seconds(5000, TimeoutError()) <= 8
    assert 20 <= policy.wait_seconds(1, http_error(429, **{"Retry-After": "20"})) <= 22
    assert policy.wait_seconds(1, http_error(429, **{"Retry-After": "86400"})) == 60
    assert random.getstate() == state


@pytest.mark.parametrize("result", [None, "", {}, '{"refund_id": "R', {"refundId": "R-1"}])
def test_validated_stops_a_spoiled_result(result):
    def typed() -> Receipt:
        return result

    for guarded in (validated(typed), validated(playing(result), schema=RECEIPT)):
        with pytest.raises(InvalidResult, match="cannot be used"):
            guarded()


@pytest.mark.parametrize(
    "result", [{"refund_id": "R"}, '{"refund_id": "R"}', Receipt(refund_id="R")]
)
def test_validated_passes_a_good_result_on_untouched(result):
    assert validated(schema=RECEIPT)(playing(result))() is result


def test_a_true_nothing_is_not_spoiled():
    def find() -> Receipt | None:
        return None

    assert validated(find)() is None
    assert [validated(playing(value))() for value in ([], 0, False)] == [[], 0, False]


def test_a_failed_check_is_retried_and_a_tools_own_error_is_kept():
    tool = validated(playing(-1, "text", 5), check=lambda amount: amount > 0)

    assert retry(tool, wait_initial_seconds=0)() == 5
    with pytest.raises(InvalidResult, match="no such order"):
        validated(playing({"error": "no such order"}), schema=RECEIPT)()


def test_audited_logs_every_call_without_its_secrets(caplog):
    @audited(hide=["ssn"])
    def enrol(name, ssn, password):
        if not name:
            raise ValueError(ssn)

    with conversation("c-1"):
        enrol("Dana", "123-45-6789", password="hunter2hunter2")
    with pytest.raises(ValueError, match="6789"):
        enrol("", "123-45-6789", "x")

    good, bad = (json.loads(record.getMessage()) for record in caplog.records)
    assert (good["tool"], good["arguments"]["name"]) == ("enrol", "Dana")
    assert (good["conversation_id"], bad["error"]) == ("c-1", "ValueError")
    assert "123-45" not in caplog.text and "hunter2" not in caplog.text


def test_the_whole_stack_keeps_an_async_tools_face(caplog):
    keys = []

    async def refund(order_id: str, idempotency_key: str = "") -> Receipt:
        """Refund an order."""
        keys.append(idempotency_key)
        return {} if len(keys) == 1 else {"refund_id": "R-1"}

    guarded = retry(idempotent(validated(audited(refund))), wait_initial_seconds=0)

    assert asyncio.run(guarded("A-17")) == {"refund_id": "R-1"}
    assert keys[0] == keys[1] != ""
    assert len([r for r in caplog.records if r.name == "reliable_agent.audit"]) == 2
    assert inspect.iscoroutinefunction(guarded) and inspect.unwrap(guarded) is refund
    assert inspect.signature(guarded) == inspect.signature(refund)


def test_a_guarded_function_is_a_langchain_tool():
    tools = pytest.importorskip("langchain_core.tools")
    paid = []

    @tools.tool
    @retry
    @idempotent
    def refund(order_id: str) -> str:
        """Refund an order."""
        paid.append(order_id)
        return "refunded"

    assert [refund.invoke({"order_id": "A-17"}) for _ in range(2)] == ["refunded"] * 2
    assert paid == ["A-17"]


def test_an_async_check_is_awaited_and_a_sync_tool_refuses_one():
    async def is_paid(result):
        return result == "paid"

    @validated(check=is_paid)
    async def echo(text):
        return text

    assert asyncio.run(echo("paid")) == "paid"
    with pytest.raises(InvalidResult, match="fails the check"):
        asyncio.run(echo("lost"))
    with pytest.raises(SetupError, match="its check cannot be"):
        validated(playing("paid"), check=is_paid)


@validated
def echo_ticket(ticket) -> "Ticket":
    return ticket


class Ticket(BaseModel):
    number: int


def test_a_return_annotation_may_name_a_class_that_is_defined_below():
    assert echo_ticket({"number": 1}) == {"number": 1}
    with pytest.raises(InvalidResult, match="number"):
        echo_ticket({"id": 1})


def test_retry_takes_a_list_of_errors_but_only_by_name():
    assert retry(playing(KeyError(), "ok"), on=[KeyError], wait_initial_seconds=0)() == "ok"
    with pytest.raises(ValueError):
        retry(playing(ValueError(), "ok"), on=[KeyError])()
    with pytest.raises(SetupError, match="Give options by name"):
        retry(KeyError)


def test_a_hidden_name_is_hidden_within_an_argument_too(caplog):
    admit = audited(lambda patients: "ok", hide=["ssn"])

    admit([{"ssn": "219-09-9999", "ward": 3}])

    assert caplog.records[-1].audit["arguments"] == {"patients": [{"ssn": "[hidden]", "ward": 3}]}
