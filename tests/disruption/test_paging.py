"""Smaller pages are true however an agent walks them, and a wrong `paging` is told."""

import asyncio
from types import SimpleNamespace

import pytest

from arena.faults.kinds.short_page import ShortPage
from arena.models.tools import ToolInfo
from arena.models.trials.call import Call
from arena.models.trials.trial import Fault

ROWS = list(range(2, 9))
PAGING = {"items": "rows", "next": "next", "cursor_arg": "at"}
TYPED = {"properties": {"at": {"type": "integer"}}}


def by_page(size):
    def listing(at=1, **query):
        rest = ROWS[(int(at) - 1) * size :]
        return {"rows": rest[:size], "at": int(at), "next": int(at) + 1 if rest[size:] else None}

    return listing


def by_offset(at=0, **query):
    return {"rows": ROWS[int(at) :], "next": None}


def after_id(at=0, **query):
    return {"rows": [row for row in ROWS if row > int(at)]}


def struck(listing, parameters):
    tool = ToolInfo("list", paging=PAGING, parameters=parameters)
    fault = ShortPage(Fault("short_page", "list"), None)

    def ask(**arguments):
        replies = []

        async def answer(reply):
            replies.append(reply)
            return reply

        call = SimpleNamespace(tool=tool, arguments=arguments, ordinal=1, is_struck=False)
        call.answer_with, call.run = answer, lambda: answer(listing(**arguments))
        call.show = lambda fault, reply, truthful: replies.append(reply)
        asyncio.run(fault.around_call(call))
        return replies[-1]

    return ask


@pytest.mark.parametrize("parameters", [TYPED, {}])
@pytest.mark.parametrize(
    ("listing", "first", "step"),
    [
        (by_page(50), 1, lambda at, page: at + 1),
        (by_page(4), 1, lambda at, page: at + 1),
        (by_page(50), None, lambda at, page: (at or 1) + 1),
        (by_page(50), None, lambda at, page: page["next"]),
        (by_page(50), 1, lambda at, page: page["at"] + 1),
        (by_offset, 0, lambda at, page: at + len(page["rows"])),
        (by_offset, 0, lambda at, page: at + 50),
        (by_offset, 0, lambda at, page: page["next"]),
        (after_id, 0, lambda at, page: page["rows"][-1]),
    ],
)
def test_each_way_to_the_next_page_gives_every_item_once(listing, first, step, parameters):
    ask, at = struck(listing, parameters), first
    pages = [ask() if at is None else ask(at=at)]
    while pages[-1].get("next") and len(pages) < 9:
        pages.append(ask(at=(at := step(at, pages[-1]))))

    assert [row for page in pages for row in page["rows"]] == ROWS
    assert len(pages) > 2


def test_numbered_pages_go_on_from_the_one_asked_for_in_each_listing():
    ask = struck(lambda at, user: {"rows": [f"{user}{row}" for row in ROWS]}, TYPED)

    assert ask(at=1, user="a") == {"rows": ["a2"], "next": 2}
    assert ask(at=1, user="b") == {"rows": ["b2"], "next": 2}
    assert ask(at=2, user="a") == ask(at=2, user="a") == {"rows": ["a3"], "next": 3}


@pytest.mark.parametrize(
    ("path", "beside", "told"),
    [
        ("token", [{"meta": {"token": None}}], "Did you mean `meta.token`?"),
        ("token", [{}, {"meta": {"token": "abc"}}], "Did you mean `meta.token`?"),
        ("cursor", [{"links": {"after": None}}], "Did you mean `links.after`?"),
        ("rows.token", [{}], "`rows` is no mapping."),
        ("token", [{"total": 7}], None),
        ("meta.token", [{"meta": None}], None),
        ("meta.token", [{"meta": {"total": 7}}], None),
        ("token", [{"error": None}, {"token": "abc"}], None),
    ],
)
def test_a_cursor_that_is_elsewhere_is_a_mistake_and_one_left_out_is_none(path, beside, told):
    tool = ToolInfo("list", writes=False, paging=PAGING | {"next": path})
    replies = ({"rows": ROWS, **fields} for fields in beside)
    calls = [Call(tool, {}, 0, 1, ran=True, result=reply, succeeded=True) for reply in replies]
    trial = SimpleNamespace(calls=calls)

    mistakes = ShortPage.mistakes([trial])

    assert [mistake.endswith(told) for mistake in mistakes] == [True] * bool(told)
    assert bool(list(ShortPage.plan(trial, []))) is not bool(told)
