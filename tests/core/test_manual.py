"""The manual's examples, saved and run as a reader would."""

import importlib
import re
import shlex
import subprocess
import sys

from tests.support.project import REPOSITORY

SAVED = re.compile(r"Save as `(.+?)`:\n\n```\w+\n(.*?)```", re.S)
CONSOLE = re.compile(r"```console\n(.*?)```", re.S)


def save_files(project, page):
    text = (REPOSITORY / page).read_text(encoding="utf-8")
    for name, source in SAVED.findall(text):
        project.write(name, source)
    return text


def missing(shown, output):
    flat = " ".join(output.split())
    return [line for line in shown.splitlines() if " ".join(line.split()) not in flat]


def test_the_walk_through_prints_what_it_shows(project):
    text = save_files(project, "docs/own-agent.md")
    steps = [step for block in CONSOLE.findall(text) for step in block.split("$ ")[1:]]

    assert len(steps) == 3
    for step in steps:
        line, _, shown = step.partition("\n")
        program, *arguments = shlex.split(line)
        command = [sys.executable, *["-m", "arena"] * (program == "arena"), *arguments]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
        assert missing(shown, done.stdout) == []


def test_the_readme_shows_what_the_demo_prints(project):
    shown = re.search(r"```text\n(.*?)```", (REPOSITORY / "README.md").read_text("utf-8"), re.S)[1]
    done = project.arena("run", REPOSITORY / "configs" / "example_agent.yaml")

    assert missing(shown, done.stdout) == []


def test_the_track_in_the_guide_runs_from_a_config(project):
    save_files(project, "CONTRIBUTING.md")
    report = project.run("def run(p): return p", tracks=["my_tracks.py::Shouting"])

    assert report.track_results[0].runs[0].output == "SAY PONG"


def test_every_link_in_the_manual_leads_somewhere():
    broken = []
    for page in [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")]:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, path, anchor))

    assert broken == []


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def test_the_interface_page_lists_exactly_what_each_module_exports():
    page = (REPOSITORY / "docs" / "interface.md").read_text("utf-8")
    rows = re.findall(r"^\| `((?:arena|reliable_agent)[\w.]*)` \| (.*) \|$", page, re.M)

    assert len(rows) > 10
    for name, cell in rows:
        module, listed = importlib.import_module(name), set(re.findall(r"`(\w+)`", cell))
        assert listed == set(getattr(module, "__all__", listed))
        assert all(hasattr(module, item) for item in listed)
