import asyncio
import os
import subprocess
import sys

import pytest

from arena.errors import ConfigError
from arena.pytest_plugin import assert_reliable, inject_fault  # noqa: F401
from reliable_agent.guards import idempotent
from tests.support.project import REPOSITORY

# ruff: noqa: F811


def user_pytest(project, source):
    project.write("test_user.py", source)
    command = [sys.executable, "-m", "pytest", "-p", "arena.pytest_plugin", "test_user.py"]
    env = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(command, cwd=project.folder, env=env, capture_output=True, text=True)


def test_a_lost_reply_makes_a_blind_retry_pay_twice(inject_fault):
    paid = []

    def refund(order):
        paid.append(order)

    tools = {"refund": refund}
    fault = inject_fault(refund, "lost_reply")

    with pytest.raises(TimeoutError):
        tools["refund"]("A-17")
    tools["refund"]("A-17")

    assert paid == ["A-17", "A-17"]
    assert (fault.calls, fault.ran, fault.fired) == (2, 2, 1)


def test_a_lasting_fault_on_an_async_tool_starts_at_its_call_and_raises_the_named_class(
    inject_fault,
):
    async def look_up():
        return {"order_id": 7}

    fault = inject_fault(look_up, "error", call=2, lasting=True, raises=LookupError)

    assert asyncio.run(look_up()) == {"order_id": 7}
    for _ in range(2):
        with pytest.raises(LookupError):
            asyncio.run(look_up())
    assert fault.ran == 1


def test_a_fault_can_spoil_a_methods_reply(inject_fault):
    class Shop:
        def order(self):
            return {"order_id": 7}

    inject_fault(Shop().order, "schema_drift")

    assert Shop().order() == {"orderId": 7}


def test_a_misspelt_fault_is_named(inject_fault):
    with pytest.raises(ConfigError, match="Did you mean 'lost_reply'"):
        inject_fault(lambda: None, "lost-reply")


def test_assert_reliable_fails_a_wrong_agent_even_with_no_gate(project, assert_reliable):
    project.set_up("def run(prompt): return 'no idea'")

    with pytest.raises(AssertionError, match="wrong_answer on ping"):
        assert_reliable()
    assert assert_reliable("arena.yaml", min_score=0).grade == "F"
    with pytest.raises(ConfigError, match="Did you mean 'min_score'"):
        assert_reliable(min_scor=1)


def test_the_plugin_is_idle_until_used_and_cleans_up_after_a_fault_that_never_fired(project):
    result = user_pytest(
        project,
        """
        import sys

        def refund():
            return "paid"

        def test_nothing_is_loaded():
            loaded = {name for name in sys.modules if name.startswith(("arena.", "pydantic"))}
            assert loaded == {"arena._version", "arena.pytest_plugin"}

        def test_forgets_to_call(inject_fault):
            inject_fault(refund, "timeout")

        def test_the_tool_is_whole_again():
            assert refund() == "paid"
        """,
    )

    assert "3 passed, 1 error" in result.stdout, result.stdout
    assert "The fault never fired: timeout on refund call 1" in result.stdout


def test_a_test_that_is_skipped_or_fails_gets_no_second_error_for_its_idle_fault(project):
    result = user_pytest(
        project,
        """
        import pytest

        def refund():
            return "paid"

        def test_skipped(inject_fault):
            inject_fault(refund, "timeout")
            pytest.skip("no key")

        def test_failed(inject_fault):
            inject_fault(refund, "timeout")
            raise KeyError

        def test_the_tool_is_whole_again():
            assert refund() == "paid"
        """,
    )

    assert "1 failed, 1 passed, 1 skipped in" in result.stdout, result.stdout


def test_the_package_registers_the_plugin():
    declared = '[project.entry-points.pytest11]\narena = "arena.pytest_plugin"'

    assert declared in (REPOSITORY / "pyproject.toml").read_text()


@idempotent
def guarded_refund(order):
    return "paid"


@pytest.mark.parametrize("attempt", ["first", "second"])
def test_a_guard_remembers_nothing_from_the_last_test(inject_fault, attempt):
    fault = inject_fault(guarded_refund, "lost_reply")

    with pytest.raises(TimeoutError):
        guarded_refund("A-17")

    assert fault.ran == 1
