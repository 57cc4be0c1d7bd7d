"""Each command that any output prints is run as printed, from where its reader is."""

import html
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import yaml
from click.testing import CliRunner

from arena.cli.main import main
from arena.reporter.read import read_report
from tests.dashboard.pages import markup, view

STORE = "my runs"
TASK = {"id": "refund", "prompt": "Refund order A-17", "expected_keywords": ["refunded"]}
SUSPECT = """
    def pay(): return {"paid": True}

    def run(prompt):
        try:
            pay()
        except Exception:
            pay()
        return "It is refunded."
"""
COMMAND = re.compile(rf"\b(?:arena (?:{'|'.join(main.list_commands(None))})\b|pytest )[^`<\n]*")


class Printed(NamedTuple):
    command: str
    run_id: str
    folder: Path


def config(project, name, entry_point, world="shop", agent=None, **settings):
    suite = {"tasks": [TASK], **({"world": world} if world else {})}
    project.write(f"set up/{name}_suite.yaml", yaml.safe_dump(suite))
    settings |= {"tracks": ["tool_failure"], "faults": ["lost_reply"], "repeats": 1}
    whole = {
        "agent": {"name": name, "type": "custom", "entry_point": entry_point, **(agent or {})},
        "eval": {"task_suite": f"{name}_suite.yaml", **settings},
        "output": {"output_dir": STORE, "report_format": "html"},
    }
    project.write(f"set up/{name}.yaml", yaml.safe_dump(whole))
    return f"set up/{name}.yaml"


def outputs(project):
    """Each text, with the run that it tells of and the folder of its reader."""
    store, elsewhere = project.folder / STORE, project.write("elsewhere/note", "").parent
    flawed = config(project, "flawed", "agent_evals.agents.shop.flawed::run")
    careful = config(project, "careful", "agent_evals.agents.shop.careful::run")
    short = config(project, "short", "agent_evals.agents.shop.flawed::run", budget={"trials": 1})
    project.write("set up/suspect.py", SUSPECT)
    own = {"tools": [{"name": "pay"}], "allow_real_writes": True}
    suspect = config(project, "suspect", "suspect.py::run", None, own)
    # The folder's own config is of another agent, which has another store.
    project.set_up(agent={"entry_point": "agent_evals.agents.shop.careful::run"})

    def terminal(*arguments):
        before = set(store.glob("*.json"))
        done = project.arena(*arguments)
        [new] = set(store.glob("*.json")) - before or [Path(runs[0])]
        runs.append(new.stem.removeprefix("hunt-"))
        return done.stdout + done.stderr, runs[-1], project.folder

    runs = []
    yield terminal("run", flawed, "--junit", "junit.xml")
    yield terminal("run", suspect)
    yield terminal("hunt", flawed)
    yield terminal("run", short)
    yield terminal("run", careful)
    first, suspected, hunt = runs[:3]
    trial = read_report(store / f"{first}.json").findings[0].trial_ids[0]
    yield terminal("bundle", trial, "--run", first, "--store", STORE)
    yield terminal("show", trial, "--run", "gone", "--store", STORE)
    yield terminal("compare", hunt, first, "--store", STORE)
    yield project.arena("report", store / f"hunt-{hunt}.json").stderr, hunt, project.folder
    project.arena("report", hunt, "--store", STORE)
    for file in (*store.glob("*.md"), *store.glob("*.html")):
        yield html.unescape(file.read_text("utf-8")), file.stem, elsewhere
    yield (project.folder / "junit.xml").read_text("utf-8"), first, elsewhere
    for page, run_id, address in (
        ("report", first, {}),
        ("report", first, {"view": "trials"}),
        ("report", suspected, {}),
        ("hunts", hunt, {}),
    ):
        yield html.unescape(markup(view(page, STORE, run=run_id, **address))), run_id, elsewhere


def check_show(printed, result, store):
    assert f"of run {printed.run_id}" in result.output
    trial = read_report(store / f"{printed.run_id}.json").trials if is_run(printed, store) else {}
    verdict = trial[printed.command.split()[2]].verdict if trial else "fail"
    assert f"Verdict: {verdict}" in result.output


def is_run(printed, store):
    return (store / f"{printed.run_id}.json").exists()


def test_every_printed_command_works_as_printed(project, monkeypatch):
    store, served = project.folder / STORE, []
    commands = {
        Printed(command.strip(), run_id, folder)
        for text, run_id, folder in outputs(project)
        for command in COMMAND.findall(text)
    }
    monkeypatch.setattr("arena.cli.dashboard.serve", lambda folder, *_, **__: served.append(folder))
    verbs = set()

    for printed in sorted(commands):
        program, *words = shlex.split(printed.command)
        verbs.add(verb := words[0] if program == "arena" else program)
        monkeypatch.chdir(printed.folder)
        if verb == "pytest":
            command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *words]
            done = subprocess.run(command, capture_output=True, text=True)
            assert "1 failed" in done.stdout and "'reproduced' == 'fixed'" in done.stdout, printed
            continue
        result = CliRunner().invoke(main, words)
        assert result.exit_code == {"replay": 1, "run": 3}.get(verb, 0), (printed, result.output)
        if verb == "show":
            check_show(printed, result, store)
        elif verb == "replay":
            assert "Reproduced" in result.output
        elif verb == "dashboard":
            assert Path(served.pop()) == store
        else:
            assert printed.run_id in result.output

    assert verbs == {"show", "replay", "pytest", "run", "runs", "report", "dashboard"}
