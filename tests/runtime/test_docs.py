import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def run_first_block(page):
    names = {}
    exec(re.search(r"(?s)```python\n(.*?)```", (DOCS / page).read_text("utf-8"))[1], names)
    return names


def test_the_runtime_page_shows_a_conversation_that_works():
    assert "shipped" in run_first_block("runtime.md")["second"].answer


def test_the_guards_page_shows_a_stack_that_works():
    assert run_first_block("guards.md")["refund"]("A-17") == {"refund_id": "R-1"}
