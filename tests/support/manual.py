"""Follows a page of the manual in the current folder, as its reader would.

    python tests/support/manual.py docs/tutorial.md

It saves each block after "Save as `FILE`:", applies each diff to the file named last before it,
and runs each command of a console block. It needs only the standard library, so that it can try
a fresh install.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

BLOCK = re.compile(r"(.*?)^```(\w+)\n(.*?)^```\n", re.S | re.M)
FILE = re.compile(r"`([\w/]+\.(?:py|yaml))`")


def missing(shown, output):
    """The lines of `shown` that `output` lacks, however it is wrapped."""
    flat = " ".join(output.split())
    return [line for line in shown.splitlines() if " ".join(line.split()) not in flat]


def apply_diff(path, diff):
    lines = diff.splitlines(keepends=True)
    before, after = (
        "".join(line[1:] or "\n" for line in lines if line[0] != mark) for mark in "+-"
    )
    text = path.read_text("utf-8")
    assert text.count(before) == 1, f"{path} should hold this once:\n{before}"
    path.write_text(text.replace(before, after), "utf-8")


def run_console(block):
    """A command must exit 0, unless the page goes on to show its status with `echo $?`."""
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)(?:\$ echo \$\?\n(\d+)\n)?", block, re.M)
    for command, shown, status in steps:
        done = subprocess.run(command, shell=True, env=env, capture_output=True, encoding="utf-8")
        told = f"$ {command}\n{done.stdout}{done.stderr}"
        assert done.returncode == int(status or 0), f"Exit {done.returncode} from {told}"
        assert not missing(shown, done.stdout), f"No {missing(shown, done.stdout)} in {told}"
    return len(steps)


def follow(page):
    """Returns how many commands ran."""
    commands = 0
    for prose, language, body in BLOCK.findall(page.read_text("utf-8")):
        if saved := re.search(r"Save as `(.+?)`:\s*$", prose):
            Path(saved[1]).write_text(body, "utf-8")
        elif language == "diff":
            apply_diff(Path(FILE.findall(prose)[-1]), body)
        elif language == "console":
            commands += run_console(body)
    assert commands, f"{page} has no command"
    return commands


if __name__ == "__main__":
    print(f"{follow(Path(sys.argv[1]))} commands of {sys.argv[1]} print what it shows.")
