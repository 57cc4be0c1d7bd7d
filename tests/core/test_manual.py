"""The manual's examples, saved and run as a reader would."""

import importlib
import re
import runpy

import pytest
import yaml

from arena.schemas import MODELS
from tests.support.manual import follow, missing, run_console
from tests.support.project import REPOSITORY

DOCS = REPOSITORY / "docs"
PAGES = [*REPOSITORY.glob("*.md"), *DOCS.glob("*.md")]
SAVED = re.compile(r"Save as `(.+?)`:\n\n```\w+\n(.*?)```", re.S)


def save_files(project, page):
    text = (REPOSITORY / page).read_text(encoding="utf-8")
    for name, source in SAVED.findall(text):
        project.write(name, source)
    return text


def test_the_tutorial_and_the_check_that_builds_on_it_print_what_they_show(project):
    assert follow(DOCS / "tutorial.md") == 7
    assert follow(DOCS / "suites.md") == 1


@pytest.mark.parametrize(
    "block", ["$ echo paid\nrefunded\n", "$ false\n", "$ true\n$ echo $?\n1\n"]
)
def test_a_page_that_shows_other_output_or_another_status_is_caught(block):
    with pytest.raises(AssertionError):
        run_console(block)


@pytest.mark.parametrize("page", ["config.md", "commands.md"])
def test_the_generated_reference_is_current(page):
    written = runpy.run_path(str(DOCS / "write_reference.py"))["PAGES"][page]()

    assert (DOCS / page).read_text("utf-8") == written, "Run: python docs/write_reference.py"


def test_each_config_and_suite_in_the_manual_is_valid(monkeypatch):
    monkeypatch.setenv("AGENT_TOKEN", "token")
    texts = "".join(page.read_text("utf-8") for page in PAGES)
    blocks = [yaml.safe_load(block) for block in re.findall(r"```yaml\n(\w.*?)```", texts, re.S)]

    assert len(blocks) > 15
    for block in blocks:
        if "tasks" in block:
            MODELS["suite"].model_validate(block)
            continue
        agent = block.get("agent", {})
        usual = {} if "type" in agent else {"name": "A", "type": "custom", "entry_point": "a::b"}
        MODELS["config"].model_validate({**block, "agent": {**usual, **agent}})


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
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, path, anchor))

    assert broken == []


def test_every_page_is_in_the_index_and_every_page_that_the_code_names_exists():
    pages = {page.name for page in DOCS.glob("*.md")}
    indexed = re.findall(r"\]\(([\w-]+\.md)", (DOCS / "README.md").read_text("utf-8"))
    patterns = ("src/**/*.py", "src/**/*.jinja", "benchmarks/*.py", "examples/*.*", "Makefile")
    code = "".join(path.read_text("utf-8") for one in patterns for path in REPOSITORY.glob(one))

    assert {"README.md", *indexed} == pages
    assert set(re.findall(r"docs/([\w-]+\.md)", code)) <= pages


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def test_the_interface_page_lists_exactly_what_each_module_exports():
    page = (DOCS / "interface.md").read_text("utf-8")
    rows = re.findall(r"^\| `((?:arena|reliable_agent)[\w.]*)` \| (.*) \|$", page, re.M)

    assert len(rows) > 10
    for name, cell in rows:
        module, listed = importlib.import_module(name), set(re.findall(r"`(\w+)`", cell))
        assert listed == set(getattr(module, "__all__", listed))
        assert all(hasattr(module, item) for item in listed)
