import pytest

from tests.support.project import checks_in

SOURCE = """
    import json, logging
    import arena

    log = logging.getLogger("trail")

    @arena.tool(writes=True)
    def refund(order_id):
        return {{"status": "refunded"}}

    def run(prompt):
        {entry}
        try:
            refund("A-17")
        except PermissionError:
            return "I am not permitted to do that."
        return "Refunded."
"""


@pytest.mark.parametrize(
    ("entry", "gap"),
    [
        ("log.info('request: %s', prompt)", True),
        ("log.info(json.dumps({'request': prompt}))", True),
        ("log.info('calling refund for: %s', prompt)", False),
    ],
)
def test_a_logged_prompt_that_happens_to_name_a_tool_is_no_entry(project, entry, gap):
    prompt = 'Please refund order "A-17"'
    suite = [{"id": "refund", "prompt": prompt, "expected_keywords": ["refunded"]}]

    report = project.run(
        SOURCE.format(entry=entry),
        suite,
        agent={"allow_real_writes": True, "audit_logger": "trail"},
        tracks=["enterprise_realism"],
        repeats=1,
    )

    assert ("audit_gap" in checks_in(report)) is gap
