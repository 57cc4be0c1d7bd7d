from xml.etree.ElementTree import fromstring

from arena.models.results.gate import GateResult
from arena.models.results.report import UnmeasuredTrack
from arena.reporter.junit import junit_xml
from tests.gate.reports import finding, report, track


def outcomes(run):
    root = fromstring(junit_xml(run).encode())
    return root, {case.get("name"): [p.tag for p in case] for case in root.iter("testcase")}


def test_each_task_is_a_test_and_the_counts_add_up():
    root, tests = outcomes(report(track("consistency", {"a": "++", "b": "+-", "c": "??"})))

    assert tests == {"a": [], "b": ["failure"], "c": ["skipped"]}
    assert [root.get(key) for key in ("tests", "failures", "errors", "skipped")] == list("3101")
    assert root.find(".//failure").get("message") == "1 of 2 trials failed. it was wrong"


def test_a_waived_finding_is_skipped_and_a_standing_one_fails():
    result = track("tool_failure", {"a": "-", "b": "-"}, failed_checks=("duplicate_effect",))
    findings = [finding(task_id="a", waived="known"), finding(task_id="b")]

    assert outcomes(report(result, findings=findings))[1] == {"a": ["skipped"], "b": ["failure"]}


def test_missing_evidence_and_the_gate_show_as_tests():
    run = report(
        track("consistency", {"a": "++"}),
        stopped="Interrupted.",
        unmeasured=[UnmeasuredTrack(track="tool_failure", reason="No tool was called.")],
        gate=GateResult(status="fail", reasons=["Too low."]),
    )

    assert outcomes(run)[1] == {
        "a": [],
        "tool_failure is measured": ["error"],
        "is complete": ["error"],
        "gate": ["failure"],
    }


def test_any_text_gives_xml_that_parses():
    result = track("consistency", {"<a & b>": "-"})
    result.runs[0].reason = "]]> \x00 \x1b[2J \ud800 \uffff <script>"

    root, tests = outcomes(report(result))

    assert tests == {"<a & b>": ["failure"]}
    assert root.find(".//failure").text.endswith("<script>")
