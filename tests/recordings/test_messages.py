import json

import pytest

from arena.recordings.messages import BadMessage, Called, Said, read_messages


def calls(*named):
    return {
        "role": "assistant",
        "content": None,
        "tool_calls": [
            {"id": id_, "type": "function", "function": {"name": name, "arguments": arguments}}
            for id_, name, arguments in named
        ],
    }


def reply(id_, content):
    return {"role": "tool", "tool_call_id": id_, "content": content}


ASK = {"role": "user", "content": "Refund A-17"}
DONE = {"role": "assistant", "content": "Refunded."}
ARGUMENTS = {"order_id": "A-17"}
FORMATS = {
    "chat": [ASK, calls(("c", "refund", json.dumps(ARGUMENTS))), reply("c", '{"paid": 1}'), DONE],
    "responses": [
        {"role": "user", "content": [{"type": "input_text", "text": "Refund A-17"}]},
        {"type": "reasoning", "summary": []},
        {"type": "function_call", "call_id": "c", "name": "refund", "arguments": ARGUMENTS},
        {"type": "function_call_output", "call_id": "c", "output": '{"paid": 1}'},
        {"type": "message", **DONE, "content": [{"type": "output_text", "text": "Refunded."}]},
    ],
    "hosted mcp": [
        ASK,
        {"type": "mcp_list_tools", "tools": []},
        {
            "type": "mcp_call",
            "id": "c",
            "name": "refund",
            "arguments": json.dumps(ARGUMENTS),
            "output": '{"paid": 1}',
            "error": None,
        },
        DONE,
    ],
    "anthropic": [
        ASK,
        {
            "role": "assistant",
            "content": [
                {"type": "thinking", "thinking": "I should refund."},
                {"type": "tool_use", "id": "c", "name": "refund", "input": ARGUMENTS},
            ],
        },
        {
            "role": "user",
            "content": [
                {
                    "type": "tool_result",
                    "tool_use_id": "c",
                    "content": [{"type": "text", "text": '{"paid": 1}'}],
                }
            ],
        },
        {"role": "assistant", "content": [{"type": "text", "text": "Refunded."}]},
    ],
}


@pytest.mark.parametrize("name", FORMATS)
def test_each_providers_format_gives_the_same_steps(name):
    assert read_messages(FORMATS[name]) == [
        Said("user", "Refund A-17"),
        Called("refund", ARGUMENTS, "c", answered=True, result={"paid": 1}),
        Said("assistant", "Refunded."),
    ]


def test_reused_ids_are_paired_by_order():
    steps = read_messages(
        [calls(("c", "a", "{}"), ("c", "b", "{}")), reply("c", "one"), reply("c", "two")]
    )

    assert [(step.tool, step.result) for step in steps] == [("a", "one"), ("b", "two")]


def test_replies_out_of_order_are_paired_by_id():
    steps = read_messages(
        [calls(("1", "a", "{}"), ("2", "b", "{}")), reply("2", "two"), reply("1", "one")]
    )

    assert [step.result for step in steps] == ["one", "two"]


def test_an_abandoned_call_does_not_take_a_later_calls_reply():
    first, _, second = read_messages(
        [calls(("c", "a", "{}")), ASK, calls(("c", "b", "{}")), reply("c", "two")]
    )

    assert (first.answered, second.result) == (False, "two")


def test_broken_arguments_are_kept_as_text():
    assert read_messages([calls(("c", "a", '{"x": '))])[0].arguments == {"input": '{"x": '}


@pytest.mark.parametrize(
    ("content", "failed"),
    [
        ("Error: not enough seats", True),
        ("TimeoutError: no reply in 30 s", True),
        ("An error occurred while running the tool.", True),
        ("503 Service Unavailable", True),
        ("Service unavailable. Try later.", True),
        ("Tool error: timeout", True),
        ("Too many requests are open on this account", False),
        ('{"error": "down"}', True),
        ('{"success": false}', True),
        ("{'success': False, 'why': 'closed'}", True),
        ("{'error': None, 'paid': 1}", False),
        ("500 Server Error: Internal Server Error for url: /pay", True),
        ("1 validation error for refund", True),
        ("Tool execution was not approved.", True),
        ('[{"type": "text", "text": "Error executing tool refund"}]', True),
        ('{"content": [{"type": "text", "text": "no"}], "isError": true}', True),
        ('{"content": [{"type": "text", "text": "paid"}], "isError": false}', False),
        ('{"error": null, "paid": 1}', False),
        ('{"payment": "P-1", "status": "failed"}', False),
        ("Error rates fell this week", False),
        ("Failed logins this week: 3", False),
        ("404", False),
        ("", False),
    ],
)
def test_a_result_is_an_error_only_when_it_says_so(content, failed):
    assert read_messages([calls(("c", "a", "{}")), reply("c", content)])[0].failed is failed


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("hello", "not an object"),
        ({"role": "robot", "content": "hi"}, "role 'robot'"),
        ({"role": "user", "content": 7}, "neither text"),
        ({"role": "assistant", "tool_calls": [{"id": "c"}]}, "no name"),
        (reply("c", "ok"), "no earlier call"),
        ({"role": "assistant", "content": [{"type": "tool-call"}]}, "neither OpenAI's"),
        ({"role": "assistant", "toolCalls": [{"name": "a"}]}, "neither OpenAI's"),
    ],
)
def test_a_bad_message_is_named(message, cause):
    with pytest.raises(BadMessage, match=f"message 2 .*{cause}"):
        read_messages([ASK, message])
