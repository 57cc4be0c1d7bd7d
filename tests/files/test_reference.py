"""The schemas and the reference page say what the models do."""

import json
import re
import typing

import jsonschema
import pytest
import yaml

from arena.models.fields import Section
from arena.schemas import MODELS, schema_text
from tests.support.project import REPOSITORY


def parts(annotation):
    yield annotation
    for argument in typing.get_args(annotation):
        yield from parts(argument)


def sections(model, path=""):
    yield path, model
    for name, field in model.model_fields.items():
        for part in parts(field.annotation):
            if not typing.get_origin(part) and isinstance(part, type) and issubclass(part, Section):
                yield from sections(part, f"{path}.{name}".lstrip("."))


SECTIONS = {path: model for root in MODELS.values() for path, model in sections(root) if path}
SECTIONS.update({"Config and suite": MODELS["config"], "A suite": MODELS["suite"]})
del SECTIONS["tasks.turns.expected_calls"], SECTIONS["tasks.turns.expected_changes"]
del SECTIONS["agent.services.routes.paging"]


@pytest.mark.parametrize("heading", SECTIONS)
def test_the_reference_has_every_key_with_its_default_and_its_choices(heading):
    page = (REPOSITORY / "docs/config.md").read_text("utf-8")
    part = re.split(r"(?m)^#", re.split(rf"(?m)^#+ `?{heading}`?$", page)[1])[0]
    rows = {row[0]: row[1:] for row in re.findall(r"(?m)^\| `(\w+)` \|(.*?)\|(.*)\|$", part)}

    fields = SECTIONS[heading].model_fields
    if heading == "agent.services.routes":  # Its other keys stand under agent.tools.
        fields = {name: fields[name] for name in SECTIONS[heading].__annotations__}

    assert rows.keys() == fields.keys()
    for name, field in fields.items():
        default, meaning = rows[name]
        assert field.description, f"give {name} a description, for editors to show"
        assert ("required" in default) == field.is_required()
        if isinstance(field.default, (str, int, float)) and field.default != "":
            assert yaml.safe_load(default.strip(" `")) == field.default
        lists = (p for p in parts(field.annotation) if typing.get_origin(p) is typing.Literal)
        assert [c for p in lists for c in typing.get_args(p) if f"`{c}`" not in meaning] == []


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
