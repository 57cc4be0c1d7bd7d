"""A guess settles nothing: it is told everywhere, with the setting that would decide it."""

import json

import pytest

from arena.hunt import hunt
from tests.state import shop

READ = {"name": "zaehle", "writes": False}
SETTING = "`writes: true` or `writes: false` on `erstatte`"


def shop_that_says_ok(project, agent, **keys):
    config = shop.set_up(project, shop.IN_MEMORY, agent, **{"state": None, **keys})
    source = project.folder / "agent.py"
    source.write_text(source.read_text().replace("Item already returned", "ok"))
    return config


def set_up(project, agent="hasty", gate=None, **keys):
    config = shop_that_says_ok(project, agent, tools=[READ], **keys)
    config.write_text(config.read_text().replace("gate: null", f"gate: {json.dumps(gate)}"))
    return config


def flat(text):
    return " ".join(text.replace("<code>", "`").replace("</code>", "`").split())


def test_it_is_in_every_form_of_the_report_and_holds_the_gate(project):
    set_up(project, gate={})

    done = project.arena("run", "--junit", "junit.xml")
    project.arena("report")

    assert done.returncode == 3
    [written] = project.folder.glob("reports/*.json")
    report = json.loads(written.read_text())
    [suspicion] = [one for one in report["suspicions"] if one["check"] == "duplicate_effect"]
    assert SETTING in suspicion["settle"]
    assert "duplicate_effect" not in {finding["check"] for finding in report["findings"]}
    files = [written.with_suffix(".md"), written.with_suffix(".html"), project.folder / "junit.xml"]
    for form in (done.stdout, *(file.read_text() for file in files)):
        assert SETTING in flat(form)


@pytest.mark.parametrize(
    "keys", [{"tools": [{"name": "erstatte", "writes": True}]}, {"state": "agent.py::DB"}]
)
def test_the_setting_turns_it_into_a_finding(project, keys):
    config = shop_that_says_ok(project, "hasty", **keys)

    report = shop.ArenaRunner(config).run_sync()

    assert "duplicate_effect" in {finding.check for finding in report.findings}
    assert "duplicate_effect" not in {suspicion.check for suspicion in report.suspicions}


def test_a_waiver_covers_it(project):
    waiver = {"check": "duplicate_effect", "reason": "the gateway drops repeats"}
    set_up(project, gate={"waive": [waiver]}, settings={"faults": ["lost_reply"]})

    report = json.loads(project.arena("run", "--json").stdout)

    assert [one["waived"] for one in report["suspicions"]] == [waiver["reason"]]
    assert "duplicate_effect" not in str(report["gate"].get("reasons"))


def test_a_new_one_keeps_a_comparison_from_passing(project):
    runs = [shop.ArenaRunner(set_up(project, agent)).run_sync() for agent in ("careful", "hasty")]

    done = project.arena("compare", *(report.run_id for report in runs))

    assert done.returncode != 0
    assert SETTING in flat(done.stdout)


def test_a_hunt_that_only_suspects_has_no_answer(project):
    more = """
        def run(prompt):
            try:
                return hasty(prompt)
            except TimeoutError:
                return "Sorry, I could not confirm the refund."
    """

    report = hunt(set_up(project, "run", more=more))

    assert (report.findings, report.exit_code) == ([], 3)
    assert SETTING in report.suspicions[0].settle


def test_an_imported_repeat_gets_no_grade(project):
    def paying(number):
        function = {"name": "erstatte", "arguments": '{"order": "A-17"}'}
        call = {"id": number, "type": "function", "function": function}
        reply = {"role": "tool", "tool_call_id": number, "content": '{"id": 1}'}
        return {"role": "assistant", "tool_calls": [call]}, reply

    ask = {"role": "user", "content": "Refund A-17"}
    messages = [ask, *paying("1"), *paying("2"), {"role": "assistant", "content": "Refunded."}]
    project.write("rows.jsonl", json.dumps({"task_id": "t", "passed": True, "messages": messages}))

    report = json.loads(project.arena("import", "rows.jsonl", "--json").stdout)

    assert (report["grade"], report["findings"]) == (None, [])
    assert [one["check"] for one in report["suspicions"]] == ["duplicate_effect"]
