import pytest

from tests.support.project import checks_in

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
