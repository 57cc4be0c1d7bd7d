"""`arena init --service`: a config for an agent whose tools are requests to an HTTP service."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from arena.errors import ConfigError
from arena.init.nearby import likely_agent
from arena.init.probe import look_at
from arena.init.sketch import BackendSketch, Sketch
from arena.init.writing import Written, write_starter
from arena.models.settings.service import service_address

_OPENAPI_FILES = ("openapi.yaml", "openapi.yml", "openapi.json")
_NODE = (".js", ".mjs", ".cjs")


@dataclass(frozen=True, slots=True)
class ServiceSketch:
    url: str
    command: list[str] | None
    openapi: str | None
    is_running: bool
    """Whether the agent is an endpoint, which needs a fixed address for the proxy."""

    @property
    def listen(self) -> str:
        return f"127.0.0.1:{9101 if urlsplit(self.url).port == 9100 else 9100}"

    @property
    def advice(self) -> str:
        if self.is_running:
            address = f"http://{self.listen}{urlsplit(self.url).path.rstrip('/')}"
            return f"Start the agent with {address} as the service's address."
        if self.command:
            return (
                "The agent is given the proxy's address in SERVICE_URL. Set `url_variable` to the "
                "variable that it reads. If it calls the service directly, Arena can stop nothing."
            )
        return f"The agent's requests to {self.url} are caught with no change to its code."


def write_for_service(
    url: str, entry_point: str | None, config: Path, prompts: Sequence[str], *, real_writes: bool
) -> tuple[Written, list[str]]:
    """The files, and advice. Neither the service nor the agent is sent anything."""
    try:
        service_address(url)
    except ValueError as error:
        raise ConfigError(f"--service {error}.") from None
    entry_point = entry_point or likely_agent(Path.cwd()) or _only_script()
    command = _command_for(Path(entry_point))
    sketch = Sketch(name=Path(entry_point).stem, type="command")
    if command is None:
        # Its functions must run, or no request would be sent.
        unseen = {"tools": [], "backend": BackendSketch(), "world": None}
        sketch = look_at(entry_point, real_writes=real_writes).model_copy(update=unseen)
    openapi = next((name for name in _OPENAPI_FILES if Path(name).is_file()), None)
    service = ServiceSketch(url, command, openapi, is_running=bool(sketch.url))
    written = write_starter(sketch, config, prompts, real_writes=real_writes, service=service)
    advice = [f"The agent is {entry_point}. {service.advice}"]
    if not real_writes:
        advice.append("The run stops at the first write, until you set `allow_real_writes: true`.")
    advice.append(f"Say in {written.suite} what your users ask, and what each task must do.")
    return written, advice


def _command_for(file: Path) -> list[str] | None:
    if file.suffix == ".py" or not os.path.isfile(file):
        return None
    return ["node", str(file)] if file.suffix in _NODE else [os.path.join(".", file)]


def _only_script() -> str:
    scripts = [path.name for path in Path().iterdir() if path.suffix in _NODE]
    named = [name for name in scripts if re.match(r"(?i)agent\.", name)] or scripts
    if len(named) != 1:
        raise ConfigError(
            "No agent was found in this folder. Name it too, as in: "
            "arena init agent.py::run --service URL. A program or a URL will do as well."
        )
    return named[0]
