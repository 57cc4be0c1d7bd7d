"""How the command behaves in a shell, on a terminal and in a log."""

import contextlib
import os
import re

import pytest

from arena import __version__
from arena.cli import progress
from arena.session.observer import Progress

COLOUR = re.compile(r"\x1b\[(\d+;)*(3[0-8]|9[0-7])[;m]")


def test_the_version_is_printed(project):
    assert __version__ in project.arena("--version").stdout


@pytest.mark.parametrize(
    ("typed", "offered"), [("arena ch", "plain,check"), ("arena run --dr", "plain,--dry-run")]
)
def test_a_shell_completes_commands_and_flags(project, typed, offered):
    asked = {"_ARENA_COMPLETE": "bash_complete", "COMP_WORDS": typed}
    asked["COMP_CWORD"] = str(typed.count(" "))

    assert project.arena(env={**os.environ, **asked}).stdout.split() == [offered]


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_it_asks_for_none(project, no_color, coloured):
    ours, theirs = pytest.importorskip("pty").openpty()
    project.set_up("def run(prompt): return 'ping'")
    variables = {**os.environ, "NO_COLOR": no_color, "TERM": "xterm-256color"}
    process = project.start("run", stdout=theirs, stderr=theirs, env=variables)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):
        while chunk := os.read(ours, 4096):
            shown += chunk
    os.close(ours)

    assert (process.wait(), b"wrong_answer" in shown) == (0, True)
    assert bool(COLOUR.search(shown.decode())) == coloured


def test_a_log_gets_a_plain_line_every_few_seconds(monkeypatch, capsys):
    now = 0
    monkeypatch.setattr(progress.time, "monotonic", lambda: now)
    with progress.ProgressDisplay() as display:
        display.started("run", [])
        for now in range(1, 13):
            display.advanced(Progress(track="consistency", done=now, total=24))

    assert capsys.readouterr().err.splitlines() == [
        "consistency: 6 of 24 trials, 0 failed, 0:18 left",
        "consistency: 12 of 24 trials, 0 failed, 0:12 left",
    ]
