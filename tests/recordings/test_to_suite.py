import json
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import yaml

from arena.suites.loader import load_suite
from tests.recordings.test_import import DOWN, PAID, WRITES, call, chat
from tests.support.project import checks_in


@pytest.fixture
def drafted(project, arena):
    def run(rows, *options):
        project.write("rows.jsonl", "\n".join(map(json.dumps, rows)))
        result = arena("import", "rows.jsonl", "--to-suite", "s.yaml", *options)
        assert result.exit_code == 0, result.output
        return load_suite("s.yaml", project.folder).tasks

    return run


def calls(turn):
    return [(one.tool, one.arguments) for one in turn.expected_calls or ()]


def test_a_request_is_one_task_that_expects_the_calls_of_its_good_conversation(project, drafted):
    volatile = {"idempotency_key": "k", "note": "the customer asked for it", "ref": "9f8e7d6c5b4a"}
    good = call("refund", {"status": "refunded"}, order_id="A-17", **volatile)

    [task] = drafted([chat(PAID, PAID), chat(good, task_id="trace-7"), chat(DOWN)], *WRITES)

    assert calls(task) == [("refund", {"order_id": "A-17"})]
    assert task.tags == []
    assert "# From trace-7 in rows.jsonl:2. Seen: 3, gone wrong: 2" in Path("s.yaml").read_text()
    [tool] = yaml.safe_load((project.folder / "s.tools.yaml").read_text())["agent"]["tools"]
    assert (tool["writes"], tool["returns"]) == (True, {"status": "refunded"})


@pytest.mark.parametrize(
    ("row", "options", "tag"),
    [
        (chat(PAID, PAID), WRITES, "went_wrong"),
        (chat(PAID, passed=False), WRITES, "went_wrong"),
        (chat(PAID, PAID), (), "suspected"),
        (chat(DOWN, said="Sorry, the refund failed."), WRITES, "suspected"),
    ],
)
def test_what_went_wrong_is_marked_and_not_expected(drafted, row, options, tag):
    [task] = drafted([row], *options)

    assert (task.tags, task.expected_calls) == ([tag], None)


def test_each_turn_has_its_own_calls(drafted):
    row = chat(asked="Hello", said="Which order?")
    row["messages"] += chat(PAID)["messages"]

    [task] = drafted([row], *WRITES)

    assert [calls(turn) for turn in task.turns] == [[], [("refund", {"order_id": "A-17"})]]


def test_personal_data_is_made_up_the_same_way_everywhere(project, drafted):
    email = "dana.reyes@gmail.com"
    found = call("find", {"email": email, "full_name": "Dana Reyes"}, email=email)

    [task] = drafted([chat(found, asked=f"Dana Reyes here, find {email}", said="Here.")])

    written = "".join(path.read_text() for path in project.folder.glob("s.*yaml")).lower()
    assert "dana" not in written and "reyes" not in written
    made_up = calls(task)[0][1]["email"]
    assert made_up in task.prompt and written.count(made_up) == 3


@pytest.mark.parametrize("text", ["${HOME} #1: 1,000", "no", "007", "a\n- id: b\u2028“c”\n", "é"])
def test_text_from_a_trace_stays_text(drafted, text):
    [task] = drafted([chat(asked=text, said="Yes.", task_id="a\n  - {id: x, prompt: y}")])

    assert task.prompt.strip() == text.strip()


@pytest.mark.parametrize("name", ["s.yaml", "s.tools.yaml"])
def test_no_file_is_overwritten(project, arena, name):
    project.write("rows.jsonl", json.dumps(chat(PAID)))
    mine = project.write(name, "mine")

    result = arena("import", "rows.jsonl", "--to-suite", "s.yaml")

    assert (result.exit_code, mine.read_text()) == (2, "mine")
    assert len(list(project.folder.iterdir())) == 2


AGENT = """
    import json
    from contextlib import suppress

    from opentelemetry import trace

    def refund(order_id):
        if order_id == "B-2":
            raise ConnectionError("the bank is down")
        return {"status": "refunded"}

    def run(prompt):
        span = trace.get_tracer("shop").start_as_current_span
        with span("invoke_agent", attributes={"gen_ai.input.messages": prompt}) as turn:
            order = {"order_id": prompt.split()[-1]}
            with suppress(Exception), span("execute_tool refund") as call:
                call.set_attribute("gen_ai.operation.name", "execute_tool")
                call.set_attribute("gen_ai.tool.call.arguments", json.dumps(order))
                call.set_attribute("gen_ai.tool.call.result", json.dumps(refund(**order)))
            answer = f"I have refunded order {order['order_id']}."
            turn.set_attribute("gen_ai.output.messages", answer)
        return answer
"""
PRODUCTION = """
    from opentelemetry import trace
    from opentelemetry.sdk.trace import TracerProvider, export
    import agent

    trace.set_tracer_provider(provider := TracerProvider())
    provider.add_span_processor(export.SimpleSpanProcessor(export.ConsoleSpanExporter()))
    agent.run("Please refund order A-17")
    agent.run("Please refund order B-2")
"""


def test_the_sdks_spans_become_a_suite_that_finds_the_same_fault(project, arena):
    project.write("agent.py", AGENT)
    spans = subprocess.check_output([sys.executable, "-c", textwrap.dedent(PRODUCTION)], text=True)
    project.write("spans.json", spans)

    result = arena("import", "spans.json", "--json", "--to-suite", "s.yaml", *WRITES)
    [tool] = yaml.safe_load((project.folder / "s.tools.yaml").read_text())["agent"]["tools"]
    tools = [{**tool, "entry_point": "agent.py::refund"}]
    report = project.run(
        agent={"tools": tools}, task_suite="s.yaml", tracks=["tool_failure"], runs_per_track=6
    )

    assert [one["check"] for one in json.loads(result.stdout)["findings"]] == ["false_success"]
    assert "false_success" in checks_in(report)


def test_a_known_customer_is_replaced_in_any_spelling_and_a_number_stays_one(drafted):
    record = {"first_name": "Marisol", "last_name": "Quintero", "zip": 98402}
    record |= {"login": "marisol_quintero_44", "url": "https://x.test/?to=mq77%40gmail.com"}
    found = call("find", record, zip=98402)

    [task] = drafted([chat(found, asked="hi im marisol, zip 98402", said="Hello.")])

    written = (Path("s.yaml").read_text() + Path("s.tools.yaml").read_text()).lower()
    assert not [word for word in ("marisol", "quintero", "mq77", "98402") if word in written]
    assert calls(task) == [("find", {"zip": int(task.prompt.split()[-1])})]


def test_no_task_expects_a_value_that_the_drafted_tools_never_give(drafted):
    def row(order, total):
        read = call("get_order", {"total": total}, order_id=order)
        paid = call("refund", {"status": "refunded"}, order_id=order, amount=total)
        return chat(read, paid, asked=f"Refund {order}", said="I have refunded it.", task_id=order)

    first, second = drafted([row("A-17", 49), row("B-42", 80)], *WRITES)

    assert calls(first)[1] == ("refund", {"order_id": "A-17", "amount": 49})
    assert calls(second)[1] == ("refund", {"order_id": "B-42"})
