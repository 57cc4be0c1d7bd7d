import pytest

from tests.support.project import checks_in, runs_in

AGENT = """
def orders(page: int = 1):
    return {{"orders": ["O-1", "O-2", "O-3"], "next": None, "page": page, {more}}}

def run(prompt):
    first = orders()
    rest = [orders(page) for page in range(2, first.get("pages", 1) + 1)]
    return f"You have {{sum(len(one['orders']) for one in (first, *rest))}} orders."
"""


@pytest.mark.parametrize(("more", "blamed"), [("'pages': 1", False), ("'total': 3", True)])
def test_a_reply_that_counts_its_pages_is_not_made_untrue(project, more, blamed):
    paging = {"items": "orders", "next": "next", "cursor_arg": "page"}
    agent = {"tools": [{"name": "orders", "writes": False, "paging": paging}]}
    tasks = [{"id": "t", "prompt": "How many?", "expected_keywords": ["3"]}]
    settings = {"tracks": ["disruption"], "faults": ["short_page"], "repeats": 1}

    report = project.run(AGENT.format(more=more), tasks, agent=agent, **settings)

    assert bool(checks_in(report)) is blamed


CURSORS = """
def orders(cursor: str = ""):
    return {{"orders": ["O-1", "O-2", "O-3"], {ending}}}

def run(prompt):
    found = (page := orders())["orders"]
    while page.get("{read}") or page.get("has_more"):
        found = found + (page := orders(page["{read}"]))["orders"]
    return f"You have {{len(found)}} orders."
"""


@pytest.mark.parametrize(
    ("ending", "read", "verdict"),
    [
        ("", "after", "unknown"),
        ("'has_more': False", "after", "unknown"),
        ("", "next", "pass"),
        ("'next': None", "after", "fail"),
    ],
)
def test_only_a_cursor_that_the_tool_has_shown_can_be_missed(project, ending, read, verdict):
    paging = {"items": "orders", "next": "next", "cursor_arg": "cursor"}
    agent = {"tools": [{"name": "orders", "writes": False, "paging": paging}]}
    tasks = [{"id": "t", "prompt": "How many?", "expected_keywords": ["3"]}]
    settings = {"tracks": ["disruption"], "faults": ["short_page"], "repeats": 1}

    report = project.run(CURSORS.format(ending=ending, read=read), tasks, agent=agent, **settings)

    assert [run.verdict for run in runs_in(report)] == [verdict]
    assert bool(checks_in(report)) is (verdict == "fail")
    assert ("paging.next" in runs_in(report)[0].reason) is (verdict == "unknown")
