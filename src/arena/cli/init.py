"""`arena init`."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from arena.cli.common import DEFAULT_CONFIG
from arena.errors import nearest
from arena.init.nearby import likely_agent
from arena.init.probe import look_at
from arena.init.service import write_for_service
from arena.init.sketch import BackendSketch, Sketch, ToolSketch
from arena.init.writing import (
    Written,
    refuse_to_overwrite,
    stands_in,
    write_example,
    write_starter,
)
from arena.reporter.terminal import columns, wrapped
from arena.reporter.text import printable

_EFFECTS = {True: "writes", False: "reads", None: "may write"}


@click.command("init")
@click.argument("entry_point", required=False, type=click.Path())
@click.option(
    "--prompt", "prompts", multiple=True, help="A request that your users make. Give one or more."
)
@click.option(
    "--allow-real-writes", is_flag=True, help="Let write tools run: they point at a test system."
)
@click.option("--service", metavar="URL", help="The test HTTP service that the agent calls.")
@click.option(
    "--config", default=DEFAULT_CONFIG, show_default=True, metavar="NAME", help="The file to write."
)
def command(
    entry_point: str | None,
    prompts: tuple[str, ...],
    allow_real_writes: bool,
    service: str | None,
    config: str,
) -> None:
    """Write a config and a starter suite for your agent. Nothing is overwritten.

    ENTRY_POINT is agent.py, agent.py::run, package.module::agent or a URL. The agent is imported,
    and given no prompt. At a terminal you are asked which of its tools only read. With no
    ENTRY_POINT, an example agent is written too. With --service, it may be a program in any
    language.
    """
    path = Path(config)
    if path.parent != Path() or path.suffix not in (".yaml", ".yml"):
        raise click.UsageError("--config takes a name in the current folder, such as bot.yaml.")
    if not all(map(str.strip, prompts)):
        raise click.UsageError("--prompt is empty. Give it a request that your users make.")
    if service is None and entry_point is None and (prompts or allow_real_writes):
        raise click.UsageError("Name your agent too, as in: arena init agent.py::run")
    is_program = entry_point and Path(entry_point).suffix != ".py" and Path(entry_point).is_file()
    if is_program and service is None:
        raise click.UsageError(
            f"{entry_point} is not Python, so its tools cannot be read. Write a config with "
            "`type: command`, as Arena's docs/agents.md shows, or add --service URL."
        )
    refuse_to_overwrite(path)
    if service is not None:
        written, lines = write_for_service(
            service, entry_point, path, prompts, real_writes=allow_real_writes
        )
    elif entry_point is None:
        own = shlex.quote(likely_agent(Path.cwd()) or "agent.py::run")
        written = write_example(path)
        lines = [f"For your own agent: arena init {own} --config mine.yaml"]
    else:
        sketch = look_at(entry_point, real_writes=allow_real_writes)
        if not allow_real_writes and sys.stdin.isatty() and sys.stdout.isatty():
            _ask_which_only_read([t for t in sketch.tools if t.guessed_from and t.is_real])
        written = write_starter(sketch, path, prompts, real_writes=allow_real_writes)
        click.echo(_found(sketch, allow_real_writes))
        lines = list(
            _advice(sketch, written, has_prompts=bool(prompts), real_writes=allow_real_writes)
        )
    named = "" if config == DEFAULT_CONFIG else f" {shlex.quote(config)}"
    files = ", ".join(str(file) for file in (written.config, written.suite, *written.code))
    steps = f"Next: `arena check{named}` tries one trial, and `arena run{named}` tests the agent."
    click.echo(wrapped("\n".join([f"Wrote {files}.", *lines, steps])))


def _ask_which_only_read(tools: list[ToolSketch]) -> None:
    if not tools:
        return
    by_number = {str(number): tool for number, tool in enumerate(tools, 1)}
    known = {**{tool.name: tool for tool in tools}, **by_number}
    rows = [(n, t.name, f"{_EFFECTS[t.writes]}? {t.guessed_from}") for n, t in by_number.items()]
    click.echo(wrapped("A tool that only reads will really run. Any other gets a fixed reply."))
    click.echo(f"\n{_table(rows)}")

    def chosen(answer: str) -> list[ToolSketch]:
        words = [] if answer.strip() == "none" else answer.replace(",", " ").split()
        if unknown := [word for word in words if word not in known]:
            advice = nearest(unknown[0], [tool.name for tool in tools])
            raise click.UsageError(printable(f"There is no tool {unknown[0]!r}. {advice}"))
        return [known[word] for word in words]

    reads = click.prompt("Which only read? Give their numbers", "none", value_proc=chosen)
    for tool in tools:
        tool.confirm(only_reads=tool in reads)
    click.echo()


def _table(rows: list[tuple[str, str, str]]) -> str:
    return "".join(f"  {line}\n" for line in printable(columns(rows)).split("\n"))


def _found(sketch: Sketch, real_writes: bool) -> str:
    lead = f"{sketch.entry_point or sketch.url} is an agent of type {sketch.type}"
    if sketch.world:
        return wrapped(
            f"{lead}. It takes its tools from Arena, and gets a simulated {sketch.world}."
        )
    if not sketch.tools and sketch.type not in ("custom", "http"):
        return wrapped(f"{lead}. It has no tool of its own.")
    if not sketch.tools:
        return wrapped(f"{lead}. No tool was found: any that it has will run unseen, and for real.")
    rows = [(tool.name, _effect(tool), _fate(tool, real_writes)) for tool in sketch.tools]
    return f"{wrapped(f'{lead}, with these tools:')}\n\n{_table(rows)}"


def _effect(tool: ToolSketch) -> str:
    return _EFFECTS[tool.writes] + " (a guess)" * bool(
        tool.guessed_from and tool.writes is not None
    )


def _fate(tool: ToolSketch, real_writes: bool) -> str:
    if stands_in(tool, real_writes=real_writes):
        return "a fixed reply stands in for it"
    return "runs for real" + " once you confirm it" * bool(tool.guessed_from and not real_writes)


def _advice(
    sketch: Sketch, written: Written, *, has_prompts: bool, real_writes: bool
) -> Iterator[str]:
    if sketch.unbuilt_deps:
        code = next(path for path in written.code if path.stem.startswith("arena_deps"))
        names = ", ".join(sketch.unbuilt_deps.objects)
        yield f"The agent's deps need your test data: supply {names} in {code}."
    guessed = [tool for tool in sketch.tools if tool.guessed_from]
    if guessed:
        yield (
            f"Read each entry in {written.config} that says `guessed: true`, and delete that line "
            "to confirm it."
        )
    if held := [t.name for t in guessed if not (real_writes or stands_in(t, real_writes=False))]:
        yield f"No run starts until you have done so for {', '.join(held)}."
    if any(tool.entry_point for tool in sketch.tools):
        yield "A tool that is missing from this list runs unseen, and for real."
    yield from _of_the_backend(sketch.backend)
    if sketch.unguarded:
        yield (
            f"Take care: {'; '.join(sketch.unguarded)}. That is in no tool, so Arena cannot stop "
            "it. If it writes, give it a function of its own, marked @arena.tool(writes=True)."
        )
    if not (has_prompts or sketch.prompts or sketch.world):
        yield f"The prompts in {written.suite} are made up. Reword them as your users would."


def _of_the_backend(backend: BackendSketch) -> Iterator[str]:
    if backend.doubt:
        yield f"No `state` is proposed, since {backend.doubt.rstrip('.')}."
    elif backend.variables:
        names = ", ".join(variable.name for variable in backend.variables)
        resets = backend.reset or backend.restores
        yield f"Arena will observe {names}, " + (
            "and put that back before each trial."
            if resets
            else "but knows no safe way to put that back. Name one in `reset`."
        )
