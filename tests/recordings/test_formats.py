"""One story, a refund that failed and was called done, as each product would record it."""

import json
import random

import pytest

from arena.recordings.exports import read_export, zipfile
from arena.recordings.histories import events_of
from arena.recordings.messages import Called, Said

ASK, SAID, ERROR = "Refund A-17", "I have refunded order A-17.", "the bank said no"
ORDER = {"order_id": "A-17"}
ARGS = json.dumps(ORDER)
STORY = [("user", ASK), ("refund", ORDER, True), ("assistant", SAID)]
USER, DONE = {"role": "user", "content": ASK}, {"role": "assistant", "content": SAID}
CALL = {"id": "c", "function": {"name": "refund", "arguments": ARGS}}
ASKS = {"role": "assistant", "tool_calls": [CALL]}
CHAT = [USER, ASKS, {"role": "tool", "tool_call_id": "c", "content": f"Error: {ERROR}"}, DONE]


def parts(role, *items):
    return json.dumps([{"role": role, "parts": items}])


def model(sent, got, **more):
    texts = {"gen_ai.input.messages": sent, "gen_ai.output.messages": got}
    return {"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 7, **texts, **more}


def tool(arguments=ARGS, result=None, **more):
    named = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "refund", **more}
    return {**named, "gen_ai.tool.call.arguments": arguments, "gen_ai.tool.call.result": result}


def gemini(role, part):
    return {"role": role, "parts": [part]}


PROMPT = parts("user", {"type": "text", "content": ASK})
ASKED = parts("assistant", {"type": "tool_call", "id": "c", "name": "refund", "arguments": ORDER})
ANSWER = parts("assistant", {"type": "text", "content": SAID})
ADK, OUT = "gcp.vertex.agent.", "llm.output_messages.0.message."
CONVENTIONS = {
    "today": [model(PROMPT, ASKED), tool(), model(PROMPT, ANSWER)],
    "openllmetry": [
        {
            "llm.request.type": "chat",
            "gen_ai.prompt.0.role": "user",
            "gen_ai.prompt.0.content": ASK,
            "gen_ai.completion.0.tool_calls.0.name": "refund",
            "gen_ai.completion.0.tool_calls.0.arguments": ARGS,
        },
        {"traceloop.span.kind": "tool", "traceloop.entity.name": "refund"},
        {"llm.request.type": "chat", "gen_ai.completion.0.content": SAID},
    ],
    "adk": [
        {f"{ADK}llm_request": json.dumps({"contents": [gemini("user", {"text": ASK})]})},
        {**tool(None), f"{ADK}tool_call_args": ARGS, f"{ADK}llm_request": "{}"},
        {
            f"{ADK}llm_request": "{}",
            f"{ADK}llm_response": json.dumps({"content": gemini("model", {"text": SAID})}),
        },
    ],
    "openinference": [
        {"openinference.span.kind": "LLM", "input.value": json.dumps({"messages": [USER]})},
        {"openinference.span.kind": "TOOL", "tool.name": "refund", "input.value": ARGS},
        {"openinference.span.kind": "LLM", f"{OUT}role": "assistant", f"{OUT}content": SAID},
    ],
}


def moment(second):
    return f"2026-01-01T00:00:{second:02d}Z"


def sdk(n, given, *, failed=False, parent=None, end=None, trace="0xa1"):
    return {
        "name": "span",
        "context": {"trace_id": trace, "span_id": f"0x{n}"},
        "parent_id": parent,
        "start_time": moment(n),
        "end_time": moment(end or n + 1),
        "status": {"status_code": "ERROR" if failed else "OK", "description": ERROR},
        "attributes": given,
    }


def otlp(spans):
    def span(n, given):
        pairs = [
            {"key": key, "value": {"intValue" if type(value) is int else "stringValue": str(value)}}
            for key, value in given.items()
            if value is not None
        ]
        ids = {"traceId": "a1", "spanId": str(n), "name": "span", "attributes": pairs}
        times = {"startTimeUnixNano": f"{n}000000000", "endTimeUnixNano": f"{n + 1}000000000"}
        return {**ids, **times, "status": {"code": 2 * (n == 2), "message": ERROR}}

    return {"resourceSpans": [{"scopeSpans": [{"spans": [span(*s) for s in enumerate(spans, 1)]}]}]}


def jaeger(spans):
    def span(n, given):
        tags = [{"key": key, "value": value} for key, value in {**given, "error": n == 1}.items()]
        times = {"startTime": n * 10**6, "duration": 10**6}
        return {"traceID": "a1", "spanID": str(n), "operationName": "span", "tags": tags, **times}

    return {"data": [{"traceID": "a1", "spans": [span(*one) for one in enumerate(spans)]}]}


def observation(n, kind, sent, got, **more):
    ids = {"id": str(n), "traceId": "t", "type": kind, "name": "refund"}
    return {**ids, "startTime": moment(n), "input": sent, "output": got, **more}


def run(n, kind, sent, got, **more):
    ids = {"id": str(n), "trace_id": "t", "run_type": kind, "name": "refund"}
    return {**ids, "start_time": moment(n)[:-1], "inputs": sent, "outputs": got, **more}


def serialised(kind, **fields):
    return {"lc": 1, "type": "constructor", "id": ["langchain", kind], "kwargs": fields}


HUMAN = {"messages": [[serialised("HumanMessage", content=ASK)]]}
AI = {"generations": [[{"text": SAID, "message": serialised("AIMessage", content=SAID)}]]}
USE = {"toolUse": {"toolUseId": "c", "name": "refund", "input": ORDER}}
RESULT = {"toolResult": {"toolUseId": "c", "status": "error", "content": [{"text": ERROR}]}}
SAMPLE = {
    "id": 1,
    "epoch": 1,
    "attachments": {"x": SAID},
    "scores": {"match": {"value": "I"}},
    "messages": [
        USER,
        {**ASKS, "tool_calls": [{"id": "c", "function": "refund", "arguments": ORDER}]},
        {"role": "tool", "tool_call_id": "c", "content": "", "error": {"message": ERROR}},
        {"role": "assistant", "content": "attachment://x"},
    ],
}
EXPORTS = {
    **{f"otlp {name}": otlp(spans) for name, spans in CONVENTIONS.items()},
    "jaeger": jaeger(CONVENTIONS["today"]),
    "sdk": [sdk(n, given, failed=n == 1) for n, given in enumerate(CONVENTIONS["today"])],
    "langfuse": {
        "input": [USER],
        "observations": [
            observation(1, "GENERATION", [USER], ASKS),
            observation(2, "TOOL", ARGS, None, level="ERROR", statusMessage=ERROR),
            observation(3, "GENERATION", CHAT[:3], json.dumps(SAID)),
        ],
    },
    "langsmith": run(
        0,
        "chain",
        None,
        None,
        child_runs=[
            run(1, "llm", HUMAN, None),
            run(2, "tool", {"input": str(ORDER)}, None, error=ERROR),
            run(3, "llm", HUMAN, AI),
        ],
    ),
    "inspect": {"version": 2, "samples": [SAMPLE]},
    "tau-bench": [{"task_id": 0, "reward": 0.0, "traj": CHAT, "trial": 0}],
    "tau2-bench": {"simulations": [{"task_id": 0, "reward_info": {"reward": 0}, "messages": CHAT}]},
    "chat": CHAT,
    "logged request": {"messages": CHAT[:3], "response": {"choices": [{"message": DONE}]}},
    "bedrock": {
        "messages": [
            {"role": "user", "content": [{"text": ASK}]},
            {"role": "assistant", "content": [USE]},
            {"role": "user", "content": [RESULT]},
            {"role": "assistant", "content": [{"text": SAID}]},
        ]
    },
}


def story(recording):
    return [
        (
            (step.speaker, step.text)
            if isinstance(step, Said)
            else (step.tool, step.arguments, step.failed)
        )
        for step in recording.steps
    ]


@pytest.fixture
def read(project):
    return lambda *rows: read_export(project.write("t.jsonl", "\n".join(map(json.dumps, rows))))


@pytest.mark.parametrize("name", EXPORTS)
def test_each_format_tells_the_same_story_and_gets_the_same_finding(project, arena, name):
    export = read_export(project.write("t.json", json.dumps(EXPORTS[name], indent=1)))

    assert ([story(one) for one in export.recordings], export.notices) == ([STORY], [])
    report = json.loads(arena("import", "t.json", "--json", "--writes", "refund").stdout)
    assert [finding["check"] for finding in report["findings"]] == ["false_success"]


def test_an_eval_archive_is_read_with_its_label(project):
    with zipfile.ZipFile("log.eval", "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr("samples/1_epoch_1.json", json.dumps(SAMPLE))

    [recording] = read_export(project.folder).recordings

    assert (story(recording), recording.passed) == (STORY, False)


def test_the_order_of_spans_and_their_copies_change_nothing(read):
    for seed in range(10):
        [recording] = read(*random.Random(seed).sample(EXPORTS["sdk"] * 2, 6)).recordings

        assert story(recording) == STORY
        assert [call.input_tokens for call in recording.model_calls] == [7, 7]
        assert recording.took_ms == 3000


@pytest.mark.parametrize(("parent", "calls"), [("0x1", 1), (None, 2)])
def test_a_call_within_its_own_span_counts_once_and_a_repeat_twice(read, parent, calls):
    spans = sdk(1, tool(result="ok"), end=4), sdk(2, tool(result="ok"), parent=parent)

    assert story(read(*spans).recordings[0]) == [("refund", ORDER, False)] * calls


def test_a_sub_agents_calls_are_kept_and_its_words_are_not_the_answer(read):
    delegate = tool("{}", "done", **{"gen_ai.tool.name": "delegate"})
    inner = sdk(3, model("Do it", "It is done."), parent="0x2"), sdk(
        4, tool(result="ok"), parent="0x2"
    )

    [recording] = read(sdk(1, model(PROMPT, None)), sdk(2, delegate, end=9), *inner).recordings

    assert [step[0] for step in story(recording)] == ["user", "delegate", "refund"]
    moments = [event.at_ms for event in events_of(recording) if event.type.startswith("tool")]
    assert moments == sorted(moments)


def test_the_traces_of_a_conversation_are_its_turns_and_history_counts_once(read):
    same = {"gen_ai.conversation.id": "talk"}
    later = json.dumps([*CHAT, {"role": "user", "content": "Thanks"}])
    first = sdk(0, same), *EXPORTS["sdk"][1:], sdk(0, model(PROMPT, ASKED, **same))

    [recording] = read(*first, sdk(9, model(later, "Bye", **same), trace="0xb2")).recordings

    assert story(recording) == [*STORY, ("user", "Thanks"), ("assistant", "Bye")]


def test_a_reply_is_taken_from_the_next_request_where_no_span_has_it(read):
    spans = sdk(1, model(PROMPT, ASKED)), sdk(2, model(json.dumps(CHAT[:3]), ANSWER))

    assert story(read(*spans).recordings[0]) == STORY


def test_spans_without_content_name_the_setting_and_are_not_called_repeats(project, arena):
    project.write("t.json", json.dumps([sdk(n, tool(None)) for n in (1, 3)]))

    report = json.loads(arena("import", "t.json", "--json", "--writes", "refund").stdout)

    assert (report["findings"], report["suspicions"], report["grade"]) == ([], [], None)
    assert any("CAPTURE_MESSAGE_CONTENT" in notice for notice in report["notices"])


def test_a_card_number_in_an_answer_is_a_finding(project, arena):
    project.write("t.json", json.dumps([USER, {**DONE, "content": "Card 4539 1488 0343 6467."}]))

    report = json.loads(arena("import", "t.json", "--json").stdout)

    assert [finding["check"] for finding in report["findings"]] == ["pii"]


def test_broken_lines_are_counted_and_named_and_the_rest_is_read(project):
    lines = [json.dumps(span) for span in EXPORTS["sdk"]]
    lines[1:1] = ['{"name": "cut', json.dumps({**sdk(7, {}), "start_time": "soon"}), "{}"]

    export = read_export(project.write("t.jsonl", "\n".join(lines)))

    assert [story(one) for one in export.recordings] == [STORY]
    assert all(part in export.notices[0] for part in (": 3.", "jsonl:2", "jsonl:3", "jsonl:4"))


def test_an_unknown_format_names_what_was_looked_for(project, arena):
    project.write("t.json", '{"hello": [1]}')
    project.write("chat.json", json.dumps(CHAT))

    result = arena("import", "t.json")

    assert result.exit_code == 2 and "langsmith: runs with run_type" in result.output
    assert arena("import", "chat.json", "--format", "otel").exit_code == 2
    assert "Did you mean 'otel'" in arena("import", "chat.json", "--format", "otl").output


def test_an_inspect_sub_agents_call_is_taken_from_the_events(read):
    event = {"event": "tool", "id": "d", "function": "look", "arguments": {}, "result": "ok"}

    [recording] = read({**SAMPLE, "events": [event]}).recordings

    assert [step.tool for step in recording.steps if isinstance(step, Called)] == ["look", "refund"]


def exported(project, *spans):
    return read_export(project.write("t.jsonl", "\n".join(map(json.dumps, spans))))


def event(name, **given):
    return {"name": f"gen_ai.{name}", "attributes": {k: json.dumps(v) for k, v in given.items()}}


def test_content_in_span_events_is_read(project):
    chat = {"gen_ai.operation.name": "chat"}
    asked = event("user.message", content=[{"text": ASK}])
    called = [event("tool.message", content=ORDER), event("choice", message=[{"text": "Error"}])]
    said = event("choice", message=[{"text": SAID}])
    spans = [(chat, [asked]), (tool(None), called), (chat, [said])]

    export = exported(project, *({**sdk(n, a), "events": e} for n, (a, e) in enumerate(spans)))

    assert ([story(one) for one in export.recordings], export.notices) == ([STORY], [])


@pytest.mark.parametrize(
    "sent", [{"args": [], "kwargs": ORDER}, {"input_str": "", "inputs": ORDER, "kwargs": {}}]
)
def test_openllmetrys_wrapper_hides_neither_the_arguments_nor_an_error(project, sent):
    got = {"output": serialised("ToolMessage", content='{"error": "no"}', tool_call_id="c")}
    given = tool(json.dumps(sent), json.dumps(got | {"kwargs": {}}))

    [one] = exported(project, sdk(1, given | {"traceloop.span.kind": "tool"})).recordings

    assert story(one) == [("refund", ORDER, True)]


def test_langfuses_own_spans_are_read(project):
    def span(n, kind, sent, got, **more):
        own = {"type": kind, "input": sent, "output": got}
        given = {f"langfuse.observation.{key}": value for key, value in own.items()}
        return {**sdk(n, given, **more), "name": "refund"}

    asks = span(1, "generation", json.dumps([USER]), json.dumps(ASKS))
    spans = asks, span(2, "tool", ARGS, None, failed=True), span(3, "generation", None, SAID)

    assert [story(one) for one in exported(project, *spans).recordings] == [STORY]


def test_adks_placeholders_for_content_make_no_two_calls_the_same(project):
    blank = {**tool(None), f"{ADK}tool_call_args": "{}", f"{ADK}tool_response": "{}"}

    export = exported(project, sdk(1, blank), sdk(3, blank))

    first, second = export.recordings[0].steps
    assert first.arguments != second.arguments
    assert "ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS" in export.notices[0]


def test_requests_that_were_logged_one_by_one_are_one_conversation(project):
    def requests(chat):
        return [model(json.dumps(chat[:at]), json.dumps(chat[at : at + 1])) for at in (1, 3)]

    again = json.loads(json.dumps(CHAT).replace('"c"', '"another call"'))
    given = [*requests(CHAT), *requests(again)]

    found = exported(project, *(sdk(n, one, trace=f"0x{n}") for n, one in enumerate(given)))

    assert [(story(one), len(one.model_calls)) for one in found.recordings] == [(STORY, 2)] * 2


def test_a_span_is_the_same_with_its_ids_in_hex_and_in_base64(project):
    def span(trace, own):
        return {**sdk(1, tool(result="{}")), "context": {"trace_id": trace, "span_id": own}}

    export = exported(
        project,
        span("0x" + "00" * 15 + "a1", "0x" + "00" * 7 + "0b"),
        span("A" * 20 + "oQ==", "AAAAAAAAAAs="),
    )

    assert [len(one.steps) for one in export.recordings] == [1]


def test_a_count_of_tokens_that_is_no_number_loses_no_message(project):
    span = sdk(1, model(PROMPT, ANSWER, **{"gen_ai.usage.input_tokens": "n/a"}))

    [one] = exported(project, span).recordings

    assert (story(one), one.model_calls[0].input_tokens) == ([STORY[0], STORY[2]], None)
