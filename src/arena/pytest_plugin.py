"""Two pytest fixtures. Pytest loads this in every project, so each imports only once it is used."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from pathlib import Path

    from arena.config import ConfigSource
    from arena.intercept.injected import InjectedFault
    from arena.models.results.report import ArenaReport

_GRADE_B = 0.85


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: Any) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if report.when == "call":
        item._arena_passed = report.passed  # Not `stash`: this must load in any pytest.


@pytest.fixture
def assert_reliable() -> Callable[..., ArenaReport]:
    """assert_reliable(config, baseline=None, **gate): run Arena, and fail unless the gate passes.

    The keywords are those of a config's `gate`, and override them. It returns the report.
    """
    return _assert_reliable


@pytest.fixture
def inject_fault(request: pytest.FixtureRequest) -> Iterator[Callable[..., InjectedFault]]:
    """inject_fault(tool, kind, call=1, lasting=False, raises=None): one fault, for this test.

    In a test that passes, a fault that never fires is an error: nothing was proved about it.
    """
    from arena.intercept.injected import InjectedFault
    from reliable_agent.ledger import isolated

    injected: list[InjectedFault] = []

    def inject(*args: Any, **options: Any) -> InjectedFault:
        injected.append(InjectedFault(*args, **options))
        return injected[-1]

    with isolated():  # Or a guard would take this test's write for a repeat of the last test's.
        yield inject
    for fault in reversed(injected):
        fault.remove()
    idle = [f"{one.fault} (it had {one.calls} calls)" for one in injected if not one.fired]
    if idle and getattr(request.node, "_arena_passed", False):
        pytest.fail(f"The fault never fired: {'; '.join(idle)}.", pytrace=False)


def _assert_reliable(
    config: ConfigSource = "arena.yaml",
    *,
    baseline: ArenaReport | str | Path | None = None,
    **gate: Any,
) -> ArenaReport:
    import click

    from arena.config import load_config
    from arena.files.document import Document
    from arena.models.settings.gate import GateConfig
    from arena.reporter import save_report
    from arena.reporter.terminal import render_summary
    from arena.runner import ArenaRunner

    __tracebackhide__ = True
    settings = load_config(config)
    stated = {**(settings.gate.model_dump(exclude_unset=True) if settings.gate else {}), **gate}
    # With no floor at all, an agent that is always wrong would pass the test.
    if baseline is None and not any(key.startswith("min_") for key in stated):
        stated["min_score"] = _GRADE_B
    floors = Document("assert_reliable", stated).parse(GateConfig)
    report = ArenaRunner(settings.model_copy(update={"gate": floors}), baseline=baseline).run_sync()
    paths = save_report(report, settings.output.output_dir)
    if report.exit_code:
        raise AssertionError(
            f"{click.unstyle(render_summary(report))}\nReport: {paths['markdown']}"
        )
    return report
