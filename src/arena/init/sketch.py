"""What a look at the user's agent found. Plain data, since it comes from a child process."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import BaseModel


class ToolSketch(BaseModel):
    name: str
    entry_point: str | None = None
    """None for a tool that the adapter finds by itself, or that the agent takes from Arena."""
    is_real: bool = True
    """False where the agent asks Arena for a tool of this name, and no code serves it."""
    writes: bool | None = None
    guessed_from: str | None = None
    """The grounds for `writes`, or for having no guess. None once it is declared."""
    role: str | None = None
    """The setting for a handoff, a message or a log, where its name hints at one."""
    suggestions: list[str] = []
    """Other settings that its names hint at, for the user to switch on."""
    stand_in: Any = None
    """A reply of the right shape, to be served in place of the real tool."""
    request: str = ""
    """A prompt that should lead to a call."""
    request_is_sound: bool = False
    """Whether every value in the request comes from the user's own code."""

    def confirm(self, *, only_reads: bool) -> None:
        """Take the user's word. One that is not named as a read may still read on most calls."""
        if only_reads or self.writes:
            self.writes, self.guessed_from = not only_reads, None
        else:
            self.writes, self.guessed_from = None, "you did not name it as a read"


class Wrapper(BaseModel):
    """A class, which needs a few lines round it to be an entry point."""

    module: str
    folder: str
    class_name: str
    method: str
    awaits: bool


class DepsSketch(BaseModel):
    """Dependencies that hold an object, such as a database, which only the user can supply."""

    module: str
    folder: str
    class_name: str
    inputs: dict[str, str]
    """Each with its annotation, to which Arena converts the value."""
    objects: list[str]


class KeptVariable(BaseModel):
    """One place where the tools keep data."""

    kind: Literal["mapping", "sequence", "value", "connection", "engine", "path", "file"]
    """A `path` is a variable that names an SQLite file. A `file` is named by `name` itself."""
    name: str
    module: str = ""
    folder: str = "."
    """Where the module is imported from."""

    @property
    def code(self) -> str:
        return f"{self.module}.{self.name}"


class BackendSketch(BaseModel):
    variables: list[KeptVariable] = []
    state: str | None = None
    """An address for all of them. Without one, a function is generated."""
    reset: str | None = None
    restores: bool = False
    """Whether a reset is to be generated."""
    fill: KeptVariable | None = None
    """A function that gives the backend its first records, which the import leaves out."""
    doubt: str | None = None
    """Why no state is proposed, though the tools keep some."""


class Sketch(BaseModel):
    name: str
    type: str = "custom"
    entry_point: str | None = None
    url: str | None = None
    wrapper: Wrapper | None = None
    deps: str | None = None
    unbuilt_deps: DepsSketch | None = None
    inputs: dict[str, Any] = {}
    response_path: str | None = None
    tools: list[ToolSketch] = []
    unguarded: list[str] = []
    """Signs of a write in code that is no tool, and which Arena therefore cannot stop."""
    backend: BackendSketch = BackendSketch()
    takes_tools: bool = False
    world: str | None = None
    prompts: list[str] = []
    """Requests that the user's own code makes of the agent."""
