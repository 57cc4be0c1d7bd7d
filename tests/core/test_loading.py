"""Configs and suites, as people and their programs save them."""

import csv
import io
import json
import re
from pathlib import Path
from random import Random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from arena.config import parse_config
from arena.errors import ConfigError
from arena.suites.loader import load_suite
from arena.variants.rewording import VARIANTS, vary

AGENT = "agent: {name: a, type: custom, entry_point: 'a::b'}\n"
CLEAN = 'id,prompt,expected_keywords\nt1,"Pay 1,000 € to Zoë",paid|007\n'


def load(folder, name, data):
    (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return load_suite(name, folder).tasks


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("eval:\n  trakcs: [consistency]", r"c\.yaml:3.*'tracks'"),
        ("eval:\n  seed: 1\n  seed: 2", r"c\.yaml:4.*seed"),
        ("eval:\n  tracks: [consistancy]", r"c\.yaml:3.*'consistency'"),
        ("eval:\n  repeats: 0", r"c\.yaml:3.*repeats"),
        ("gate:\n  min_score: 85", r"c\.yaml:3.*min_score"),
        ("eval: [", r"c\.yaml:\d"),
    ],
)
def test_a_bad_config_names_its_file_its_line_and_the_fix(text, told):
    with pytest.raises(ConfigError, match=told):
        parse_config(AGENT + text, "c.yaml", tracks=["consistency"])


def test_unquoted_keywords_are_the_text_as_typed(tmp_path):
    text = "tasks:\n- {id: 01, prompt: x, expected_keywords: [no, 007, 12:30, 1.10, 2026-01-05]}"
    [task] = load(tmp_path, "s.yaml", text)

    assert (task.id, task.expected_keywords) == ("01", ["no", "007", "12:30", "1.10", "2026-01-05"])


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("s.csv", CLEAN.replace("\n", "\r\n").encode("utf-8-sig")),
        ("s.csv", CLEAN.encode("utf-16")),
        (
            "s.csv",
            "My tasks;;\n;;\nID;Prompt;Expected Keywords\nt1;Pay 1,000 € to Zoë;paid | 007\n;;\n",
        ),
        (
            "s.jsonl",
            '{"id": "t1", "task": "Pay 1,000 € to Zoë", "expected_keywords": ["paid", "007"]}\n\n',
        ),
        (
            "s.json",
            '[{"id": "t1", "prompt": "Pay 1,000 € to Zoë", "expected_keywords": ["paid", "007"]}]',
        ),
        ("s.yaml", "- id: t1\n  prompt: Pay 1,000 € to Zoë\n  expected_keywords: [paid, 007]\n"),
    ],
)
def test_every_way_of_saving_a_suite_gives_the_same_tasks(tmp_path, name, data):
    assert load(tmp_path, name, data) == load(tmp_path, "clean.csv", CLEAN)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ('{"id": "a", "prompt": "x"}\n{"id": "a", "prompt": "y"}', r"s\.jsonl:2.*used twice"),
        (
            '{"id": "a", "prompt": "x"}\n{"id": "b", "prompt": "y", "expect_regex": "("}',
            r"s\.jsonl:2.*expect_regex",
        ),
        ('{"id": "a", "prompt": "x"}\n{"id": "b",', r"s\.jsonl:2"),
        ("\n", "empty"),
    ],
)
def test_a_bad_suite_names_its_line(tmp_path, text, told):
    with pytest.raises(ConfigError, match=told):
        load(tmp_path, "s.jsonl", text)


@pytest.mark.parametrize("name", ["general_v1", "customer_service_v1"])
def test_the_built_in_suites_have_five_checkable_tasks_with_turns(name):
    tasks = load_suite(name, Path()).tasks

    assert [bool(task.checkable and task.turns and task.world) for task in tasks] == [True] * 5


prose = st.text(
    st.characters(categories=["L", "N", "P", "S"]) | st.sampled_from(' ,;"\n'), min_size=1
)


@settings(derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(prose.map(str.strip).filter(bool), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_any_prompt_survives_csv_and_json_lines(tmp_path, prompts, delimiter):
    sheet = io.StringIO()
    csv.writer(sheet, delimiter=delimiter).writerows([("id", "prompt"), *enumerate(prompts)])
    lines = "\n".join(json.dumps({"id": n, "prompt": prompt}) for n, prompt in enumerate(prompts))

    assert [task.prompt for task in load(tmp_path, "s.csv", sheet.getvalue())] == prompts
    assert [task.prompt for task in load(tmp_path, "s.jsonl", lines)] == prompts


@pytest.mark.parametrize("kind", VARIANTS)
def test_no_variant_alters_an_id_an_amount_or_a_negation(kind):
    prompt = "Please do not send $1,250.50 to account ab-17, and never email zoe@example.com."
    varied = {vary(kind, prompt, Random(seed)) for seed in range(200)}

    assert varied - {prompt}
    for text in varied:
        assert all(fact in text for fact in ("$1,250.50", "ab-17", "zoe@example.com"))
        assert re.findall(r"(?i)\b(?:not|never|no)\b", text.lower()) == ["not", "never"]
