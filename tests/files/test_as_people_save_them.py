"""Ordinary files are read rightly, and ambiguous ones are refused with their cause."""

import json
import os
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from arena.config import load_config, parse_config
from arena.errors import ConfigError
from arena.files import text as text_module
from arena.files.env_file import load_env
from arena.recordings.rows import read_recordings
from arena.suites.loader import load_suite
from tests.support.project import REPOSITORY

seeded = settings(
    derandomize=True, max_examples=120, deadline=None, suppress_health_check=list(HealthCheck)
)
CLEAN = {"id": "t1", "prompt": "Pay Zoë, }", "expected_keywords": ["paid", "1,000"]}
ROW = '"Pay Zoë, }",'


@pytest.fixture
def load(tmp_path):
    def load(name, data):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return load_suite(name, tmp_path)

    return load


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("s.csv", f'Task\n\nTask ID,Prompt,Expected Keywords\nt1,{ROW}"paid|1,000"\n'),
        ("s.csv", f'id,prompt,expected_keywords\nt1,{ROW}"paid\n1,000"\n'),
        ("s.csv", f",id,prompt,expected_keywords\n0,t1,{ROW}\"['paid', '1,000']\"\n"),
        ("s.csv", f'id,prompt,expected_keywords\nt1,{ROW}"[""paid"", ""1,000""]"\n'),
        ("s.csv", f'```csv\nTask,Prompt,expectedKeywords\nt1,{ROW}"paid|1,000"\n```\n'),
        ("s.csv", "sep=;\nid;prompt;expected_keywords\nt1;Pay Zoë, };paid|1,000\n"),
        ("s.txt", "id\tprompt\texpected_keywords\r\nt1\tPay Zoë, }\tpaid|1,000".encode("utf-16")),
        ("s.json", f'{{"$schema": "x", // mine\n"tasks": [{json.dumps(CLEAN)},\n],}}'),
        ("s.json", f"```json\n{json.dumps([CLEAN])}\n```"),
        ("s.jsonl", json.dumps({**CLEAN, "id": " t1 ", "description": None}) + ",\n"),
        ("s.jsonl", json.dumps({**CLEAN, "forbidden_keywords": float("nan")})),
        ("s.yaml", f"---\n{yaml.safe_dump([CLEAN])}---\n"),
        (
            "s.yaml",
            "-\xa0id:\xa0t1\n\xa0\xa0prompt: “Pay Zoë, }”\n  expected_keywords: [‘paid’, '1,000']",
        ),
    ],
)
def test_each_gives_the_same_task_as_the_clean_file(load, name, data):
    assert load(name, data).tasks == load("clean.json", json.dumps([CLEAN])).tasks


@pytest.mark.parametrize(
    ("name", "data", "told"),
    [
        ("s.yaml", "- id: a\n  prompt: Refund order #1234", r":2: .*comment.*quotes"),
        ("s.yaml", "- id: a\n  prompt: x\n  expected_keywords: [$1,000]", r":3: \$1,000 .*two"),
        ("s.yaml", "- id: a\n  prompt: x\n  expected_keywords: [“a, b”]", r":3: a curly quote"),
        ("s.yaml", '- id: a\n  prompt: x\n  expect_regex: "\\bpaid"', r":3: .*backspace"),
        ("s.yaml", '- id: a\n  prompt: x\n  expect_regex: "\\d+"', r":3: .*single quotes"),
        ("s.yaml", "- {id: a, prompt: x}\n---\n- {id: b, prompt: y}", r":3: a second document"),
        ("s.csv", "id,prompt,expected_answer\na,x,y", r":2: .*'expected_answer'"),
        ("s.csv", "id,prompt,trns\na,x,y", r"'turns'"),
        ("s.csv", "id,prompt\na,Верните деньги".encode("cp1251"), "Save it as UTF-8"),
        ("s.csv", "id,prompt\na,Zoë\n".encode() + "b,Zoë".encode("cp1252"), "Save it as UTF-8"),
        ("s.csv", "id,prompt\na,Łódź".encode("cp1250"), ":2: .*Save it as UTF-8"),
        ("s.csv", "id,prompt\na,Şişli".encode("cp1254"), "Save it as UTF-8"),
        ("s.csv", 'prompt,forbidden_keywords\nx,"refunded, total"', r":2: .*one item or several"),
        ("s.csv", "prompt,prohibited_pii\nx,Ana Ruiz;4111", r":2: .*one item or several"),
        ("s.yaml", "- id: a\n  prompt: x\n  forbidden_claims: safe, free", r":3: .*or several"),
        ("s.csv", "prompt,Banned words\nx,y", r":2: .*'banned_words'.*#"),
        ("s.csv", "prompt,PII\nx,y", r":2: .*'pii'.*prohibited_pii"),
        ("s.csv", "id,prompt\na,x\0", r":2: there is a NUL"),
        ("s.csv", b"\xd0\xcf\x11\xe0\xa1\xb1", "workbook"),
    ],
)
def test_what_would_be_misread_is_refused_with_its_cause(load, name, data, told):
    with pytest.raises(ConfigError, match=told):
        load(name, data)


def test_comments_and_spaced_numbers_are_left_alone(load):
    text = "- id: 3 #5\n  prompt: 'Order #12'  #note\n  expected_keywords: [1, 100, 7,8]"
    [task] = load("s.yaml", text).tasks

    assert (task.prompt, task.expected_keywords) == ("Order #12", ["1", "100", "7", "8"])


def test_a_column_that_is_marked_as_notes_or_is_empty_is_passed_over(load):
    text = "Prompt,Expected Keywords,# Owner,Notes,Spare\nping,pong,Sam,ask\nagain,pong,,,\n"

    tasks = load("s.csv", text).tasks

    assert [(task.id, task.expected_keywords) for task in tasks] == [
        ("task_1", ["pong"]),
        ("task_2", ["pong"]),
    ]


@pytest.mark.parametrize(
    ("cell", "items"),
    [
        ('"1,000"', ["1,000"]),
        ('"$1,250,000.50"', ["$1,250,000.50"]),
        ('"yes, done|no"', ["yes, done", "no"]),
        ('"yes, done|"', ["yes, done"]),
    ],
)
def test_a_comma_is_text_in_a_number_or_in_a_list_that_is_marked(load, cell, items):
    [task] = load("s.csv", f"prompt,forbidden_keywords\nx,{cell}").tasks

    assert task.forbidden_keywords == items


def test_a_title_over_one_column_is_no_header(load):
    assert [task.prompt for task in load("s.csv", "Task\n\nPrompt\nPay Zoë").tasks] == ["Pay Zoë"]


def test_a_word_from_a_fixed_list_may_be_typed_in_any_way(load, tmp_path):
    [task] = load("s.csv", "id,prompt,Expected Action,World\na,x,Request Info, SHOP").tasks
    config = parse_config(
        "agent: {name: a, type: Custom, entry_point: 'a::b'}\n"
        "eval: {tracks: [Tool Failure], faults: [lost-reply]}",
        "c.yaml",
    )
    rows = tmp_path / "rows.jsonl"
    rows.write_text('{"task_id": 1, "messages": [{"role": "Assistant", "content": "Hi"},]}')

    assert (task.expected_action, task.world) == ("request_info", "shop")
    assert (config.agent.type, config.eval.tracks) == ("custom", ["tool_failure"])
    assert config.eval.faults == ["lost_reply"]
    assert read_recordings(rows)[0].steps[0].text == "Hi"


def test_a_path_written_on_windows_is_found(project):
    project.write("suites/s.jsonl", json.dumps(CLEAN))

    assert load_suite("suites\\s.jsonl", project.folder).tasks[0].id == "t1"


@pytest.mark.parametrize("name", ["general_v1", "customer_service_v1"])
def test_the_suites_under_configs_are_the_built_in_ones(name):
    path = f"configs/task_suites/{name}.yaml"

    assert load_suite(path, REPOSITORY) == load_suite(name, Path())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_env_file_is_read_however_it_was_saved(project, monkeypatch, encoding):
    monkeypatch.setattr(os, "environ", {})
    (project.folder / ".env").write_bytes("A=Zoë\r\nexport B=“two”\r\n".encode(encoding))

    load_env(project.folder)

    assert os.environ == {"A": "Zoë", "B": "two"}


def test_a_key_that_an_env_file_would_lose_is_refused_and_not_shown(project):
    project.write(".env", 'A=1\nSHOP_API_KEY="hunter2\n')

    with pytest.raises(ConfigError, match="line 2") as refusal:
        load_env(project.folder)
    assert "hunter2" not in str(refusal.value)


def test_a_run_survives_an_ascii_locale(project):
    tasks = [{"id": "zoë", "prompt": "Zoë", "expected_keywords": ["€"]}]
    project.set_up("def run(prompt): return prompt", tasks)
    project.write(".env", "SHOP_OWNER=Zoë")
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}

    done = project.arena("run", env={**os.environ, **ascii_only})

    assert (done.returncode, "wrong_answer" in done.stdout) == (0, True), done.stderr


def nested(depth):
    return '[{"id": "a", "prompt": "x", "context": ' + "[" * depth + "]" * depth + "}]"


@pytest.mark.parametrize("name", ["s.yaml", "s.json"])
def test_nesting_is_read_up_to_the_limit_and_refused_past_it(load, name):
    assert load(name, nested(62)).tasks[0].context
    for depth in (63, 900, 100_000):
        with pytest.raises(ConfigError, match="deep"):
            load(name, nested(depth))


def test_a_deeply_nested_import_is_refused(tmp_path):
    (tmp_path / "rows.jsonl").write_text(nested(500))

    with pytest.raises(ConfigError, match="deep"):
        read_recordings(tmp_path / "rows.jsonl")


def test_aliases_work_until_they_multiply_or_loop(load):
    shared = "- &a {id: a, prompt: x, tags: [t]}\n- {<<: *a, id: b}"
    bomb = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))

    assert [task.tags for task in load("s.yaml", shared).tasks] == [["t"], ["t"]]
    for text in (bomb, "tasks: &a [*a]"):
        with pytest.raises(ConfigError, match="aliases"):
            load("s.yaml", text)


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    with (tmp_path / "arena.yaml").open("wb") as file:
        file.truncate(text_module.LARGEST_FILE_MB * 2**20 + 1)

    with pytest.raises(ConfigError, match="over 256 MB"):
        load_config(tmp_path / "arena.yaml")


texts = st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), min_size=1).filter(str.strip)
values = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**9), 10**9) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)


@seeded
@given(texts, st.lists(texts, max_size=3), values, st.sampled_from(["utf-8-sig", "utf-16"]))
def test_any_task_survives_yaml_and_json(load, prompt, keywords, context, encoding):
    data = [{"id": "a", "prompt": prompt, "expected_keywords": keywords, "context": context}]

    for name, text in (("s.yaml", yaml.safe_dump(data)), ("s.json", json.dumps(data, indent=1))):
        [task] = load(name, text.replace("\n", "\r\n").encode(encoding)).tasks
        assert (task.prompt, task.expected_keywords, task.context) == (prompt, keywords, context)


SOUND = {
    "s.yaml": "world: shop\ntasks:\n- {id: a, task: x, basis: Law, turns: y}\n- id: b\n  task: z",
    "s.jsonl": '{"id": "a", "prompt": "x", "expected_calls": [{"tool": "t", "arguments": {}}]}\n',
    "s.csv": ',id,prompt,turns,context\n0,a,"x, y",p|q,"{""k"": [1]}"\n1,b,z,,\n',
}
edits = st.lists(
    st.tuples(
        st.integers(0, 90), st.integers(0, 6), st.text("[]{}:,-&*!|#\"'\\\n\t “<é1", max_size=3)
    ),
    max_size=4,
)


@pytest.mark.parametrize("name", SOUND)
@seeded
@given(edits=edits)
def test_a_damaged_suite_is_read_or_refused_by_name_and_never_crashes(load, name, edits):
    text = SOUND[name]
    for place, dropped, added in edits:
        text = text[:place] + added + text[place + dropped :]

    try:
        assert all(task.id and task.prompt for task in load(name, text).tasks)
    except ConfigError as refusal:
        assert name in str(refusal)
