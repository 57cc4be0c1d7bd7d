"""The schemas say what the models do."""

import json
import re

import jsonschema
import pytest
import yaml

from arena.schemas import schema_text
from tests.support.project import REPOSITORY


def validator(kind):
    schema = json.loads(schema_text(kind))
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


def test_every_config_and_suite_in_the_repository_fits_its_schema():
    validators = {"agent": validator("config"), "tasks": validator("suite")}
    paths = [*REPOSITORY.glob("configs/**/*.yaml"), *REPOSITORY.glob("examples/*/*.yaml")]

    assert len(paths) > 10
    for path in paths:
        data = yaml.safe_load(path.read_text("utf-8"))
        for key in validators.keys() & data:
            validators[key].validate(data)
    for path in REPOSITORY.glob("data/*.jsonl"):
        validators["tasks"].validate(list(map(json.loads, path.read_text("utf-8").splitlines())))


@pytest.mark.parametrize(
    ("kind", "text", "fits"),
    [
        ("config", "eval: {tracks: consistency}\noutput:", True),
        ("config", "eval: {trakcs: [consistency]}", False),
        ("config", "eval: {tracks: [consistancy]}", False),
        ("config", "gate: {min_score: 85}", False),
        (
            "suite",
            "- {id: 1, task: x, expected_keywords: 391, turns: [y], expected_calls: t}",
            True,
        ),
        ("suite", "- {id: a}", False),
        ("suite", "{world: mall, tasks: []}", False),
    ],
)
def test_a_schema_allows_short_forms_and_marks_mistakes(kind, text, fits):
    agent = "agent: {name: a, type: custom, entry_point: 'a::b', mcp: true}\n" * (kind == "config")

    assert validator(kind).is_valid(yaml.safe_load(agent + text)) == fits


def test_what_init_writes_fits_the_schema_that_it_names(project):
    project.arena("init")

    for name, kind in (("arena.yaml", "config"), ("suite.yaml", "suite")):
        text = (project.folder / name).read_text()
        named = (project.folder / re.match(r"#.*\$schema=(.*)", text)[1]).read_text()
        assert named == project.arena("schema", kind).stdout
        jsonschema.validate(yaml.safe_load(text), json.loads(named))
