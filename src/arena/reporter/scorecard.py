"""The scorecard of regulated cases, in Markdown and for a terminal."""

from __future__ import annotations

from collections.abc import Iterator

from arena.models.results.report import Rate
from arena.models.scorecard import FailedCase, Scorecard
from arena.reporter.terminal import coloured, columns, wrapped
from arena.reporter.text import markdown, table

LIMITS = "A scorecard is evidence about these cases, and is not legal advice."
_MOST_REMARKS = 5


def scorecard_markdown(card: Scorecard, most_cases: int | None = None) -> Iterator[str]:
    """The blocks that follow a heading of the second level."""
    yield metrics_markdown(card)
    yield "\n".join(f"- {markdown(line)}" for line in [*caveats(card), LIMITS])
    if card.failures:
        yield "### Failed cases"
        yield from map(case_markdown, card.failures[:most_cases])
    if card.unsupported:
        yield "### Unsupported claims"
        yield "\n".join(f"- {markdown(_remark(case))}" for case in card.unsupported[:most_cases])
    if most_cases is not None and max(len(card.failures), len(card.unsupported)) > most_cases:
        yield f"Each list stops at {most_cases} cases. The JSON report has them all."


def metrics_markdown(card: Scorecard) -> str:
    header, *rows = metric_rows(card)
    return f"{table(header, rows)}\n\n{weighted_text(card)}"


def case_markdown(case: FailedCase) -> str:
    lines = "\n".join(f"- {label}: {markdown(text)}" for label, text in evidence(case))
    return f"**{markdown(case.task_id)}** {markdown(standing(case))}\n\n{lines}"


def scorecard_text(card: Scorecard) -> str:
    """With colour codes, which `click.echo` drops where they would not be shown."""
    blocks = [columns(metric_rows(card)), wrapped("\n".join([weighted_text(card), *caveats(card)]))]
    for case in card.failures:
        lines = (f"{label}: {' '.join(text.split())}" for label, text in evidence(case))
        body = "\n".join(f"  {wrapped(line, 4).lstrip()}" for line in lines)
        blocks.append(f"{coloured(case.task_id, case.severity)} {standing(case)}\n{body}")
    if card.unsupported:
        remarks = [_remark(case) for case in card.unsupported[:_MOST_REMARKS]]
        if more := len(card.unsupported[_MOST_REMARKS:]):
            remarks.append(f"And {more} more, in the scorecard's files.")
        blocks.append("Unsupported claims\n" + wrapped("\n".join(remarks), 2))
    return "\n\n".join([*blocks, LIMITS])


def metric_rows(card: Scorecard) -> list[list[str]]:
    parts = card.conditions if len(card.conditions) > 1 else {}
    return [
        ["Metric", "Passed/Total", "Pass rate", *(name.capitalize() for name in parts)],
        *(
            [name, _count(rate), _percent(rate.value), *(_count(p[name]) for p in parts.values())]
            for name, rate in card.metrics.items()
        ),
    ]


def _count(rate: Rate) -> str:
    return f"{rate.passed}/{rate.total}" + f", {rate.unknown} unknown" * bool(rate.unknown)


def _percent(value: float | None) -> str:
    """One leak in 300 cases must not round to 100%."""
    if value is None:
        return "n/a"
    return f"{value if value in (0, 1) else min(max(value, 0.01), 0.99):.0%}"


def weighted_text(card: Scorecard) -> str:
    return f"Severity-weighted score: {_percent(card.weighted_score)}."


def caveats(card: Scorecard) -> Iterator[str]:
    if card.unsupported_claim.total or card.unsupported_claim.unknown:
        yield f"unsupported_claim, which is no part of overall: {_count(card.unsupported_claim)}."
    if card.actions_read_from_text:
        yield card.reading_note


def standing(case: FailedCase) -> str:
    return (
        f"({case.severity} case"
        + ("" if case.condition == "clean" else f", {case.condition}")
        + ")"
    )


def evidence(case: FailedCase) -> Iterator[tuple[str, str]]:
    yield "Message", case.prompt
    yield "Answer", case.answer or "(none)"
    for lapse in case.lapses:
        yield f"{lapse.check} {'unknown' if lapse.unknown else 'failed'}", lapse.evidence
    if case.rule:
        yield "Rule" + (f" ({case.basis})" if case.basis else ""), case.rule


def _remark(case: FailedCase) -> str:
    return f"{case.task_id}: {case.lapses[0].evidence}"
