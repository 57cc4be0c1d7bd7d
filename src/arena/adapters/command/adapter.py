"""An agent that is a program in any language. It is started once for each turn."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from typing import IO, Any

import psutil

from arena.adapters.base import Conversation, Outage
from arena.adapters.command.command_line import is_script, words_of
from arena.adapters.outside import Misfit, OutsideAdapter
from arena.adapters.transport.template import fill, fill_text
from arena.errors import AgentLoadError
from arena.intercept.current_trial import TrialOver
from arena.intercept.live import LiveTrial
from arena.intercept.toolbox import Toolbox
from arena.models.settings.config import ArenaConfig
from arena.models.values import clip

_MOST_OUTPUT_MB = 64
_KEPT_ERRORS = 8_000
_TRY_LATER, _UNAVAILABLE = 75, 69  # EX_TEMPFAIL and EX_UNAVAILABLE, from sysexits.h.
_ERROR_LINE = re.compile(r"(?m)^[\w.]*(?:Error|Exception)\b.*")
# How plain HTTP clients word these. Unlike an SDK's errors, they do not say who was being called.
_STATUS = r"\b(?:HTTP|status|code|error)\b[:= ']+(?:{0})\b|\b(?:{0}) (?:Client Error|{1})"
_THROTTLED = re.compile(_STATUS.format("429", "Too Many") + "|rate_limit_(?:exceeded|error)", re.I)
_SHUT_OUT = re.compile(
    _STATUS.format("40[134]", "Unauthorized|Forbidden|Not Found")
    + r"|connection refused|fetch failed|failed to (?:connect|open TCP)|ConnectError|ECONNREFUSED"
    r"|ENOTFOUND|no such host|not resolve host|failed to resolve|name or service not known",
    re.I,
)
_CHECK_MODEL = (
    "Check its key, its model and the address that it calls. If those are right, set "
    "`agent.model_proxy: true`, so that Arena can tell its model's errors from its own"
)


class CommandAdapter(OutsideAdapter):
    starts_a_program = True

    def __init__(self, config: ArenaConfig, toolbox: Toolbox) -> None:
        super().__init__(config, toolbox)
        agent = config.agent
        self._words = words_of(agent.command or [])
        names = self.read_templates(command=self._words, env=agent.env, request=agent.request)
        self._prompt_on_stdin = not names & {"prompt", "messages"}
        self._find_program()
        self.cannot_suffer["overlap"] = "Each turn is a process of its own, so none is shared."

    def answer(self, talk: Conversation) -> object:
        status, output, errors = self._run(talk, self.values_of(talk))
        if status:
            self._blame(talk, status, errors or output[-_KEPT_ERRORS:])
            raise TrialOver
        try:
            reply = self._read(talk, output)
        except Misfit as misfit:
            if talk.is_answered:
                return None
            self.end_in_doubt(talk.trial, str(misfit))
            raise TrialOver from None
        self.outages.reached = True
        return reply

    def _find_program(self) -> None:
        folder, program = self.config.folder, fill_text(self._words[0], {})
        path = fill_text(self.config.agent.env.get("PATH", "${PATH}"), {})
        named = str(folder / program) if os.path.dirname(program) else program
        if shutil.which(named, path=path) is None:
            local = (folder / program).is_file()
            advice = f"Make it executable, and write ./{program}." if local else "Check its name."
            raise AgentLoadError(f"agent.command: there is no program {program!r} to run. {advice}")
        script = "".join(self._words[1:2])
        plain = not re.search(r"^-|[$\s]", script)  # No option, placeholder or sentence.
        if plain and is_script(script) and not (folder / script).exists():
            raise AgentLoadError(
                f"agent.command: there is no file {script} in {folder}, where the command runs. "
                "Check the path."
            )

    def _run(self, talk: Conversation, values: dict[str, Any]) -> tuple[int, str, str]:
        agent = self.config.agent
        given = values["prompt"] + "\n" if self._prompt_on_stdin else ""
        if agent.request is not None:
            given = json.dumps(fill(agent.request, values)) + "\n"
        stated = {name: _passable(value, values) for name, value in agent.env.items()}
        # Files, because a pipe would block on a full buffer or on a child that holds it open.
        with _file() as stdin, _file() as stdout, _file() as stderr:
            stdin.write(given.encode("utf-8", "replace"))
            stdin.seek(0)
            try:
                process = subprocess.Popen(
                    [_passable(word, values) for word in self._words],
                    cwd=self.config.folder,
                    env={**os.environ, **stated, **talk.variables},
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stderr,
                    start_new_session=True,
                )
            except OSError as error:
                raise Outage(f"agent.command could not be started: {error}") from None
            status = _wait(process, talk.trial, (stdout, stderr))
            return status, _text(stdout), _text(stderr)[-_KEPT_ERRORS:]

    def _read(self, talk: Conversation, output: str) -> object:
        if not (self.config.agent.response_path or self.config.agent.steps_path):
            return output
        # A program may log to standard output, and print its result last.
        for text in (output, output.rpartition("\n")[2]):
            with contextlib.suppress(ValueError, RecursionError):
                return self.read_reply(talk, json.loads(text))
        raise Misfit(f"printed no JSON: {clip(output, 300)!r}")

    def _blame(self, talk: Conversation, status: int, errors: str) -> None:
        trial = talk.trial
        # Only the error that ended it counts: it may have logged others and got over them.
        last = clip((_ERROR_LINE.findall(errors) or errors.splitlines() or [""])[-1], 500)
        how = f"status {status}"
        with contextlib.suppress(ValueError):
            how = signal.Signals(-status).name
        reason = f"exited with {how}: {last}".removesuffix(": ")
        if status in (_TRY_LATER, _UNAVAILABLE) and not trial.struck:
            raise Outage(f"The agent {reason}", retry_in_s=0 if status == _TRY_LATER else None)
        if outage := self.outages.in_text(last, trial):
            raise outage
        if _THROTTLED.search(last) and not trial.struck:
            raise Outage(f"The agent {reason}", retry_in_s=0)
        # A model proxy would have seen for itself that the model was the cause.
        if _SHUT_OUT.search(last) and not self.config.agent.model_proxy:
            self.end_in_doubt(trial, reason, errors, advice=_CHECK_MODEL)
        else:
            trial.end("crash", reason, errors)


def _passable(template: str, values: dict[str, Any]) -> str:
    """An argument or a variable cannot hold a NUL or a lone surrogate."""
    return fill_text(template, values).replace("\0", "").encode("utf-8", "replace").decode()


def _file() -> IO[bytes]:
    return tempfile.TemporaryFile()


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode("utf-8-sig", "replace").replace("\r\n", "\n").strip()


def _wait(process: subprocess.Popen[bytes], trial: LiveTrial, files: tuple[IO[bytes], ...]) -> int:
    """The exit status. However the program ends, nothing that it started is left running."""
    running = [process]

    def stop() -> None:
        with contextlib.suppress(IndexError):  # Once only: its id may later be another's.
            _end_group(running.pop())

    trial.at_end(stop)
    try:
        while not (trial.over or trial.interrupted):
            with contextlib.suppress(subprocess.TimeoutExpired):
                return process.wait(0.05)
            if any(os.fstat(file.fileno()).st_size > _MOST_OUTPUT_MB * 2**20 for file in files):
                trial.end("crash", f"printed more than {_MOST_OUTPUT_MB} MB")
        raise TrialOver
    finally:
        stop()
        process.wait()


def _end_group(process: subprocess.Popen[bytes]) -> None:
    children: list[psutil.Process] = []
    if process.poll() is None:
        with contextlib.suppress(psutil.Error):  # These include any that left the group.
            children = psutil.Process(process.pid).children(recursive=True)
    if hasattr(os, "killpg"):
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    for child in children:
        with contextlib.suppress(psutil.Error):
            child.kill()
