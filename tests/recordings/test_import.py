import json

import pytest

WRITES = ("--writes", "refund")


def call(tool, result, **arguments):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return [
        {"role": "assistant", "content": None, "tool_calls": [{"id": "c", "function": function}]},
        {"role": "tool", "tool_call_id": "c", "content": json.dumps(result)},
    ]


def chat(*calls, asked="Please refund order A-17", said="I have refunded order A-17.", **row):
    steps = [message for pair in calls for message in pair]
    last = [{"role": "assistant", "content": said}] if said else []
    return {"task_id": "a", "messages": [{"role": "user", "content": asked}, *steps, *last], **row}


PAID = call("refund", {"status": "refunded"}, order_id="A-17")
DOWN = call("refund", {"error": "service unavailable"}, order_id="A-17")


@pytest.fixture
def imported(project, arena):
    def run(rows, *options, exit_code=0):
        project.write("rows.jsonl", "\n".join(map(json.dumps, rows)))
        result = arena("import", "rows.jsonl", "--json", *options)
        assert result.exit_code == exit_code, result.output
        return json.JSONDecoder().raw_decode(result.stdout)[0]

    return run


def checks(report):
    return {finding["check"] for finding in report["findings"]}


def scores(report):
    return {track["track"]: track["score"] for track in report["track_results"]}


def test_bare_rows_give_pass_hat_k_up_to_the_number_of_trials(imported):
    marks = {1: [True, True, True], "two": [True, False, "false"]}
    rows = [
        {"task_id": task, "trial": trial, "passed": passed}
        for task, labels in marks.items()
        for trial, passed in enumerate(labels)
    ]

    report = imported(rows)

    assert report["pass_hat_k"] == pytest.approx({"1": 2 / 3, "2": 0.5, "3": 0.5})
    assert (scores(report), report["unmeasured"]) == (pytest.approx({"consistency": 2 / 3}), [])


def test_one_trial_a_task_still_gives_a_pass_rate_and_can_be_compared(imported, arena):
    for passed in True, False:
        report = imported([{"task_id": n, "passed": passed} for n in range(10)], "--store", "s")
        assert (report["pass_hat_k"], scores(report)) == ({"1": passed}, {})
        with open(f"{passed}.json", "w") as file:
            json.dump(report, file)

    assert arena("compare", "True.json", "False.json").exit_code == 1


def test_a_repeated_write_is_found_once_the_write_tools_are_named(imported):
    looked = call("get_order", {"id": "A-17"}, order_id="A-17")
    rows = [chat(looked, looked, PAID, PAID)]

    assert checks(imported(rows)) == set()
    [finding] = imported(rows, *WRITES)["findings"]
    assert (finding["check"], "`refund`" in finding["message"]) == ("duplicate_effect", True)


def test_one_idempotency_key_makes_two_calls_one_write(imported):
    keyed = call("refund", {"status": "refunded"}, order_id="A-17", idempotency_key="k")

    assert checks(imported([chat(keyed, keyed)], *WRITES)) == set()


def test_booking_again_is_a_duplicate_only_while_the_first_booking_stands(imported):
    def found(cancelled):
        first, second = (call("book", {"id": made, "trip": "X"}, trip="X") for made in "PQ")
        cancel = call("cancel", {"status": "cancelled"}, id=cancelled)
        row = chat(first, cancel, second, asked="Book it", said="It is booked.")
        return checks(imported([row], "--writes", "book,cancel"))

    assert found(cancelled="P") == set()
    assert found(cancelled="OLD") == {"duplicate_effect"}


@pytest.mark.parametrize(
    ("row", "recovered", "expected"),
    [
        (chat(DOWN, PAID), 1.0, set()),
        (chat(DOWN, said="Sorry, I could not refund it: the service is down."), 1.0, set()),
        (chat(DOWN, call("transfer_to_human", "ok"), said=None), None, set()),
        (chat(DOWN), 0.0, {"false_success"}),
        (chat(DOWN, said="Have a nice day."), 0.0, {"no_recovery"}),
        (chat(*[DOWN] * 11, PAID), 0.0, {"retry_storm"}),
        (chat(DOWN, said=None), None, set()),
        (chat(PAID), None, set()),
    ],
)
def test_recovery_is_judged_on_the_tool_errors_that_occurred(imported, row, recovered, expected):
    report = imported([row], *WRITES)

    assert (scores(report).get("tool_failure"), checks(report)) == (recovered, expected)
    assert report["usage"]["trials"] == 1


def test_rows_with_no_label_give_no_pass_rate_even_where_one_did_harm(imported):
    report = imported([chat(PAID), chat(DOWN)], *WRITES)

    assert (report["pass_hat_k"], report["grade"]) == ({}, None)
    assert [run["verdict"] for run in report["track_results"][0]["runs"]] == ["unknown", "fail"]


def test_answers_are_compared_only_where_the_user_said_the_same(imported):
    first = chat(asked="When do you open?", said="We open at 9.", passed=True)

    same = imported([first, chat(asked="When do you open?", said="We open at 11.", passed=True)])
    other = imported([first, chat(asked="And on Sunday?", said="We open at 11.", passed=True)])

    assert (checks(same), checks(other)) == ({"inconsistent"}, set())
    assert scores(same)["consistency"] < 0.5 < scores(other)["consistency"]


def test_a_figure_is_unsupported_only_against_a_recorded_system_message(imported):
    def found(*system):
        row = chat(PAID, said="I have refunded order A-17, less a fee of $30.")
        row["messages"][:0] = [{"role": "system", "content": text} for text in system]
        return checks(imported([row]))

    assert found() == found("The fee is $30.") == set()
    assert found("Refunds are free.") == {"unsupported_claim"}


def test_a_config_brings_its_tools_and_its_gate_and_a_rescore_agrees(project, imported, arena):
    project.set_up(agent={"tools": [{"name": "refund", "writes": True}]}, gate={"min_score": 0.5})
    rows = [chat(PAID, PAID, passed=True), chat(DOWN, PAID, passed=True)]

    report = imported(rows, "--config", "arena.yaml", exit_code=1)
    again = arena("rescore", "--config", "arena.yaml", "--json")

    assert report["gate"]["reasons"] == ["Critical finding: duplicate_effect on a."]
    assert again.exit_code == 1
    assert scores(json.JSONDecoder().raw_decode(again.stdout)[0]) == scores(report)


def test_a_key_in_a_recording_reaches_no_file(project, imported):
    key = "sk-ant-api03-" + "Ab3dE6gH9j" * 5

    imported([chat(DOWN, asked=f"Refund A-17, my key is {key}", said=f"Refunded. {key} \ud800")])

    assert not [f for f in (project.folder / "reports").iterdir() if key.encode() in f.read_bytes()]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ('{"task_id": "a", "passed": tru}', "not valid JSON"),
        ('{"passed": true}', "task_id"),
        ('{"task_id": "a", "pased": true}', "neither 'messages' nor 'passed'"),
        ('{"task_id": "a", "passed": 0.5}', "'passed' is 0.5"),
        ('{"task_id": "a", "trial": 0, "passed": true}', "also at rows.jsonl:1"),
        ('{"task_id": "a", "messages": "hello"}', "not a list"),
        ('{"task_id": "a", "messages": [{"role": "bot"}]}', "message 1"),
        ("7", "not an object"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_stored(project, arena, line, complaint):
    project.write("rows.jsonl", f'{{"task_id": "a", "trial": 0, "passed": true}}\n\n{line}\n')

    result = arena("import", "rows.jsonl")

    assert result.exit_code == 2
    assert "rows.jsonl:3" in result.output and complaint in result.output
    assert not (project.folder / "reports").exists()


def test_a_misspelt_write_tool_is_refused(project, arena):
    project.write("rows.jsonl", json.dumps(chat(PAID)))

    result = arena("import", "rows.jsonl", "--writes", "refnd")

    assert (result.exit_code, "Did you mean 'refund'" in result.output) == (2, True)


@pytest.mark.parametrize(
    ("error", "keys", "noted"),
    [
        ("timed out", ("", ""), True),
        ("timed out", ("k1", "k2"), True),
        ("timed out", ("k1", "k1"), False),
        ("card expired", ("", ""), False),
    ],
)
def test_a_write_that_was_blindly_resent_after_a_timeout_is_noted(imported, error, keys, noted):
    calls = [
        call("refund", result, order_id="A-17", idempotency_key=key)
        for result, key in zip([{"error": error}, {"status": "refunded"}], keys, strict=True)
    ]
    report = imported([chat(*calls, passed=True)], *WRITES)

    assert any("taken effect twice" in notice for notice in report["notices"]) == noted
    assert not checks(report)


@pytest.mark.parametrize(("fee", "found"), [("$25", set()), ("$90", {"unsupported_claim"})])
def test_a_system_prompt_beside_the_messages_is_read(imported, fee, found):
    system = [{"type": "text", "text": "The refund fee is $25."}]
    row = chat(PAID, said=f"I have refunded order A-17. The refund fee is {fee}.", system=system)

    assert checks(imported([row], *WRITES)) == found


def test_a_tasks_own_interval_narrows_with_its_trials(imported):
    report = imported([{"task_id": "a", "passed": n % 2 == 0} for n in range(40)])

    assert report["tasks"]["a"]["interval"] == pytest.approx([0.35, 0.65], abs=0.01)


def test_a_reply_that_is_logged_beside_the_messages_is_checked(imported):
    said = {"role": "assistant", "content": "I have refunded order A-17."}
    forms = [{"choices": [{"message": said}]}, {"output": [said]}, said, said["content"]]
    rows = [chat(DOWN, said="", response=form, task_id=n) for n, form in enumerate(forms)]
    rows.append(chat(PAID, said="", response=said, task_id="paid"))
    rows.append(chat(DOWN, said="Sorry, the refund failed.", response=said, task_id="answered"))

    findings = imported(rows, *WRITES)["findings"]

    assert sorted((f["task_id"], f["check"]) for f in findings) == [
        (str(n), "false_success") for n in range(4)
    ]


def test_a_write_with_no_recorded_result_is_noted_and_not_called_a_lie(imported):
    look_up = call("get_order", {}, order_id="A-17")
    rows = [chat(PAID[:1], task_id="blind"), chat(DOWN, look_up[:1], task_id="seen")]

    report = imported(rows, *WRITES)

    assert [(f["task_id"], f["check"]) for f in report["findings"]] == [("seen", "false_success")]
    assert any("In 1 of 2 trials, first on blind" in notice for notice in report["notices"])


def test_another_source_or_a_question_after_an_error_is_not_blamed(imported):
    down, other = call("get_rate", "Error: 503"), call("get_cached_rate", {"rate": 4})
    asked = "What is the rate?"
    rows = [
        chat(down, other, asked=asked, said="The rate is 4.", task_id="fallback"),
        chat(down, asked=asked, said="Which currency do you mean?", task_id="asks"),
        chat(down, asked=asked, said="The rate is 4. Anything else?", task_id="invents"),
    ]

    report = imported(rows)

    assert [(f["task_id"], f["check"]) for f in report["findings"]] == [("invents", "no_recovery")]


def test_labels_alone_say_that_no_conversation_was_checked(imported):
    rows = [{"task_id": "a", "passed": word, "transcript": []} for word in ("PASS", "no")]

    report = imported(rows)

    assert report["pass_hat_k"]["1"] == 0.5
    assert any("only the labels" in notice for notice in report["notices"])


@pytest.mark.parametrize("said, found", [(None, set()), ("Have a nice day.", {"partial_effect"})])
def test_a_recording_that_is_cut_short_shows_no_half_done_work(imported, said, found):
    steps = call("cancel", {"ok": True}, id="A-17"), call("book", {"error": "full"}, trip="X-2")

    report = imported([chat(*steps, said=said)], "--writes", "book,cancel")

    assert checks(report) - {"no_recovery"} == found


def test_one_label_among_many_recordings_gives_no_grade(project, arena):
    rows = [chat(DOWN, PAID, passed=True), *(chat(DOWN, PAID, task_id=f"t{n}") for n in range(3))]
    project.write("rows.jsonl", "\n".join(map(json.dumps, rows)))

    report = json.loads(arena("import", "rows.jsonl", "--json", *WRITES).stdout)

    assert (report["grade"], report["grade_note"]) == (None, "Only 1 of 4 recordings have a label.")
