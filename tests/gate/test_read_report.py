import json

import pytest

from arena.errors import ConfigError
from arena.reporter.read import read_report
from tests.gate.reports import finding, report, track


def written():
    return report(track("consistency", {"a": "+-"}), findings=[finding()]).model_dump_json(indent=2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_report_reads_back_however_the_shell_saved_it(tmp_path, encoding):
    (path := tmp_path / "r.json").write_text(written(), encoding=encoding)

    assert read_report(path).model_dump_json(indent=2) == written()


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: "", "not a report"),
        (lambda text: "[1]", "not a report"),
        (lambda text: "Grade: A", "is not one"),
        (lambda text: json.dumps({**json.loads(text), "format_version": 99}), "newer version"),
        (lambda text: text.replace('"pass"', '"maybe"'), "track_results.0.runs.0.verdict"),
    ],
)
def test_a_bad_report_is_named_with_its_fault(tmp_path, damage, complaint):
    (path := tmp_path / "r.json").write_text(damage(written()))

    with pytest.raises(ConfigError, match=complaint) as raised:
        read_report(path)
    assert str(path) in str(raised.value)
