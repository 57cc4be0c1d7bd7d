"""JUnit XML: a suite for each track, a test for each task, and one for each verdict on the run."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import NamedTuple
from xml.etree.ElementTree import Comment, Element, SubElement, indent, tostring

from arena.models.results.report import AgentRun, ArenaReport, Finding
from arena.models.trials.trial import BASELINE
from arena.models.values import clip
from arena.reporter import changes, digest
from arena.reporter.faults_tried import not_tried
from arena.reporter.headline import headline

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}
_MOST_TRIALS_SHOWN = 10


class _Test(NamedTuple):
    name: str
    problem: str | None = None
    """The element that says what is amiss: failure, error or skipped."""
    message: str = ""
    detail: str = ""
    seconds: float = 0.0


def junit_xml(report: ArenaReport) -> str:
    findings = defaultdict(list)
    for finding in report.findings:
        findings[finding.track, finding.task_id].append(finding)
    tracks = [(str(result.track), result.runs) for result in report.track_results]
    tracks += [(track.track, track.runs) for track in report.unmeasured]
    root = Element("testsuites", name=_text(report.agent_name))
    for track, runs in [*tracks, (BASELINE, report.baseline_runs)]:
        by_task = defaultdict(list)
        for run in runs:
            by_task[run.task_id].append(run)
        tests = [_task_test(task, own, findings[track, task]) for task, own in by_task.items()]
        if tests:
            _add_suite(root, track, tests)
    SubElement(_add_suite(root, "run", _run_tests(report)), "system-out").text = _lead(report)
    _count(root)
    if report.masked:
        root.append(Comment(f" {_text(report.masked).replace('--', '-')} "))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _lead(report: ArenaReport) -> str:
    top = headline(report)
    lines = [f"{label}: {line}" for label, line in top.lines.items()]
    untried = [f"Not tried: {kind}. {why}" for kind, why in not_tried(report).items()]
    return _text("\n".join(filter(None, [top.title, top.note, *lines, *untried])))


def _task_test(task: str, runs: list[AgentRun], findings: list[Finding]) -> _Test:
    seconds = sum(run.latency_ms for run in runs) / 1000
    waived = {finding.check for finding in findings if finding.waived is not None}
    standing = [f for f in findings if f.waived is None and f.severity != "minor"]
    failed = [
        run
        for run in runs
        if run.verdict == "fail" and not (run.failed_checks and waived >= set(run.failed_checks))
    ]
    if standing or failed:
        lines = [f"{f.check} ({f.severity}): {f.message}" for f in standing]
        lines += [f"Trial {r.trial_id}, {r.case}: {r.reason}" for r in failed[:_MOST_TRIALS_SHOWN]]
        counted = (
            f"{len(failed)} of {len(runs)} trials failed. {failed[0].reason}" if failed else ""
        )
        return _Test(task, "failure", lines[0] if standing else counted, "\n".join(lines), seconds)
    if waived:
        return _Test(task, "skipped", f"Waived: {', '.join(sorted(waived))}", seconds=seconds)
    if all(run.verdict == "unknown" for run in runs):
        return _Test(task, "skipped", f"No verdict: {runs[0].reason}", seconds=seconds)
    return _Test(task, seconds=seconds)


def _run_tests(report: ArenaReport) -> list[_Test]:
    """Missing evidence is an error, since CI shows a skipped test as green."""
    tests = [_Test(f"{t.track} is measured", "error", t.reason) for t in report.unmeasured]
    for one in digest.open_suspicions(report.suspicions, report.findings):
        name, story = f"{one.check} on {one.task_id} is only suspected", changes.finding_line(one)
        tests.append(_Test(name, "error" if one.is_harm else "skipped", story, story))
    if report.stopped:
        tests.append(_Test("is complete", "error", report.stopped))
    if gate := report.gate:
        problem = {"pass": None, "fail": "failure", "inconclusive": "error"}[gate.status]
        tests.append(_Test("gate", problem, " ".join(gate.reasons), "\n".join(gate.reasons)))
    if compared := report.comparison:
        problem = {0: None, 1: "failure", 3: "error"}[compared.exit_code]
        tests.append(_Test("is no worse than the baseline", problem, changes.lead(compared)))
    return tests


def _add_suite(root: Element, name: str, tests: list[_Test]) -> Element:
    suite = SubElement(root, "testsuite", name=_text(name))
    for test in tests:
        names = {"classname": _text(f"arena.{name}"), "name": _text(test.name)}
        case = SubElement(suite, "testcase", names, time=f"{test.seconds:.3f}")
        if test.problem:
            problem = SubElement(case, test.problem, message=_text(clip(test.message, 500)))
            problem.text = _text(test.detail)
    _count(suite)
    return suite


def _count(element: Element) -> None:
    cases = element.findall(".//testcase")
    element.set("tests", str(len(cases)))
    for attribute, tag in _COUNTS.items():
        element.set(attribute, str(len(element.findall(f".//{tag}"))))
    element.set("time", f"{sum(float(case.attrib['time']) for case in cases):.3f}")


def _text(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text)
