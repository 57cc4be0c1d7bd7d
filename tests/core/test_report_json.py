from arena.models.results import report_json as pieces
from arena.models.results.report import ArenaReport

AGENT = """
def run(prompt):
    return 'pong {"trial_id": "x"}]\\n é' if prompt == "Say pong" else "no"
"""


def test_a_report_in_pieces_is_the_whole_report(project, monkeypatch):
    report = project.run(AGENT, tracks=["consistency", "robustness"], runs_per_track=5)
    monkeypatch.setattr(pieces, "_TRIALS_AT_ONCE", 2)

    assert "".join(pieces.report_json(report)) == report.model_dump_json(indent=1)
    stored = ArenaReport.model_validate_json("".join(pieces.report_json(report, compact=True)))
    assert stored.model_dump_json() == report.model_dump_json()
