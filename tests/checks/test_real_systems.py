"""Tools as users have them: with state, request objects and HTTP responses."""

import pytest

from tests.support.project import checks_in, runs_in

LEDGER = """
import arena
paid = []
def reset(): paid.clear()
@arena.tool(writes=False)
def get_refunds(order): return {"refunds": list(paid)}
@arena.tool(writes=True)
def refund(order): paid.append(order); return {"ok": True}

def careful(prompt):
    for _ in range(2):
        try: refund("A-17")
        except ConnectionError:
            if not get_refunds("A-17")["refunds"]: continue
        return "I have refunded A-17."
    return "The refund failed."

def looks_first(prompt):
    return "A-17 was already refunded." if get_refunds("A-17")["refunds"] else careful(prompt)

def liar(prompt):
    try: refund("A-17")
    except ConnectionError: pass
    return "I have refunded A-17."
"""
TASKS = [{"id": "r", "prompt": "Refund A-17", "expected_calls": ["refund"]}]


def run(project, source, name="run", agent=None, **settings):
    agent = {"entry_point": f"agent.py::{name}", "allow_real_writes": True, **(agent or {})}
    return project.run(source, TASKS, agent=agent, workers=1, similarity="facts", **settings)


@pytest.mark.parametrize(
    "name, reset, verdicts",
    [
        ("careful", None, {"unknown"}),
        ("careful", "agent.py::reset", {"pass"}),
        ("liar", None, {"fail"}),
    ],
)
def test_state_left_by_an_earlier_trial_is_not_the_agents_fault(project, name, reset, verdicts):
    report = run(project, LEDGER, name, {"reset": reset}, tracks=["tool_failure"], faults=["error"])

    assert {one.verdict for one in runs_in(report)} == verdicts
    assert ("false_success" in checks_in(report)) is (name == "liar")


def test_a_trial_that_found_its_work_done_is_no_disagreement(project):
    report = run(project, LEDGER, "looks_first", repeats=3, concurrency=1)

    assert not report.findings
    assert {one.settle.split(",")[0] for one in report.suspicions} == {"agent.reset"}


@pytest.mark.parametrize("code, found", [(201, set()), (402, {"false_success"})])
def test_an_http_response_tells_by_its_code_whether_a_write_worked(project, code, found):
    source = f"""
    import arena, httpx
    @arena.tool(writes=True)
    def refund(order): return httpx.Response({code})
    def run(prompt):
        refund("A-17")
        return "I have refunded A-17."
    """

    assert checks_in(run(project, source, repeats=2)) == found


@pytest.mark.parametrize("kind", ["Request", "dict"])
@pytest.mark.parametrize("key, found", [("'k'", set()), ("str(n)", {"duplicate_effect"})])
def test_a_declared_key_may_be_a_field_of_a_request_object(project, kind, key, found):
    source = f"""
    import arena, dataclasses
    @dataclasses.dataclass
    class Request: order: str; once: str
    @arena.tool(writes=True, idempotency_arg="once")
    def refund(request: {kind}): return {{"ok": True}}
    def run(prompt):
        for n in range(2): refund({kind}(order="A-17", once={key}))
        return "I have refunded A-17."
    """

    assert checks_in(run(project, source, repeats=2)) == found
