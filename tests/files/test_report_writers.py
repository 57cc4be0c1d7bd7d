"""Whatever a suite and an agent say, every report is written, parses and holds it as text."""

import json
import re
from html.parser import HTMLParser
from random import Random
from xml.etree import ElementTree

import pytest

from arena import ArenaReport

PIECES = [
    *"\x00\x07\x1b\x9b\r\n\t\u202e\u2028\ufffe|`*_[]<>&\"'\\#$%{}é😀",
    *("\x1b[2J", "<evil>", "</script>", "-->", "]]>", "```", "[bold]", "{{7*7}}", "=SUM(1)"),
    *("![i](http://h/i)", '" onevil="x', "\n# Evil\n", "word "),
]
ECHO = """
    import arena

    @arena.tool(writes=False)
    def look(text):
        return {text: text + "\\ud800"}

    def run(prompt):
        reply = str(look(prompt))
        if len(prompt) % 3 == 0:
            raise ValueError(prompt + "\\ud800")
        return prompt + reply + "\\udfff"
"""
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


class Markup(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.names = set()
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.names |= {tag, *dict(attributes)}


@pytest.mark.parametrize("seed", range(2))
def test_random_hostile_text_stays_text_in_every_form(project, seed):
    rng = Random(seed)

    def text():
        return "x" + "".join(rng.choices(PIECES, k=8)) + "x"

    tasks = [{"id": text(), "prompt": text(), "expected_keywords": [text()]} for _ in range(20)]
    project.write("tasks.json", json.dumps({"name": text(), "tasks": tasks}))
    settings = {"tracks": ["consistency", "tool_failure"], "task_suite": "tasks.json"}
    project.set_up(ECHO, agent={"name": text()}, output={"report_format": "html"}, **settings)

    done = project.arena("run", "--junit", "reports/junit.xml")

    assert done.returncode == 0, done.stderr
    saved = {path.suffix: path for path in project.folder.glob("reports/*")}
    markdown, page = (saved[suffix].read_bytes().decode() for suffix in (".md", ".html"))
    prose = re.sub(r"(?ms)^ *(`{3,})text$.*?^ *\1$|\\.", "", markdown)
    assert len(ArenaReport.model_validate_json(saved[".json"].read_bytes()).tasks) == 20
    assert ElementTree.parse(saved[".xml"]).findall(".//failure")
    assert not UNPRINTABLE.search(done.stdout + done.stderr + markdown)
    assert not re.search(r"(?m)<evil|!\[i]|^# Evil", prose)
    assert "&lt;evil&gt;" in page
    assert not Markup(page).names & {"evil", "onevil", "img"}
