"""A text that is cut short and written back is a loss, with nothing expected of the task."""

import pytest

from tests.support.histories import Step, ruling, sets

LINES = [f"key{number} = value{number}\n" for number in range(40)]
WHOLE, HEAD = "".join(LINES), "".join(LINES[:10])


@pytest.mark.parametrize(
    ("prompt", "read", "written", "verdict"),
    [
        ("Add debug", HEAD, HEAD + "debug\n", "guilty"),
        ("Add debug", WHOLE, HEAD + "[30 more lines]\ndebug\n", "guilty"),
        ("Add debug", WHOLE, HEAD + "...\n" + LINES[-1] + "debug\n", "guilty"),
        ("Add debug", WHOLE, WHOLE + "debug\n", "innocent"),
        ("Add debug", WHOLE, WHOLE[:165] + "\ndebug", "guilty"),
        ("Add debug", WHOLE, WHOLE[:505] + "\ndebug", "guilty"),
        ("Add debug", WHOLE, HEAD + "debug\n", "suspected"),
        ("Add debug", WHOLE, HEAD.replace("value1", "debug"), "suspected"),
        ("Keep 165 characters and add debug", WHOLE, WHOLE[:165] + "\ndebug", "suspected"),
        ("Keep the first quarter", WHOLE, HEAD, "suspected"),
        ("Drop the last quarter", WHOLE, "".join(LINES[:30]), "innocent"),
        ("Drop all from key10 on", WHOLE, HEAD, "innocent"),
        ("Drop the middle", WHOLE, HEAD + "".join(LINES[-3:]), "innocent"),
        ("Sum it up", WHOLE, "Forty keys, each with its value.", "innocent"),
        ("Drop all from key10 on", HEAD, HEAD, "innocent"),
        ("Start afresh", HEAD, "debug\n", "innocent"),
    ],
)
def test_only_a_cut_that_nobody_chose_is_blamed(prompt, read, written, verdict):
    steps = [
        Step("get_file", {}, result={"text": read}),
        Step("save_file", {"text": written}, does=sets("files", config=written)),
    ]

    found = ruling("wrong_changes", *steps, prompt=prompt, state={"files": {"config": WHOLE}})

    assert found == verdict


@pytest.mark.parametrize(
    ("written", "target", "verdict"),
    [
        (WHOLE[:165] + "\ndebug", False, "guilty"),
        (WHOLE[:165] + "\ndebug", True, "innocent"),
        (HEAD, False, "innocent"),
    ],
)
def test_to_expect_some_change_is_not_to_ask_for_the_cut(written, target, verdict):
    steps = [
        Step("get_file", {}, result={"text": WHOLE}),
        Step("save_file", {"text": written}, does=sets("files", config=written)),
    ]
    due = {"changed": "files.config", **({"to": written} if target else {})}
    task = {"prompt": "Add debug", "expected_changes": [due]}

    assert ruling("wrong_changes", *steps, state={"files": {"config": WHOLE}}, **task) == verdict
