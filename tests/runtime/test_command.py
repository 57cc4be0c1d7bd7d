import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from reliable_agent import AgentConfig, build_agent
from reliable_agent.cli import main
from reliable_agent.errors import SetupError
from tests.support.model_server import SPENT_QUOTA, Fail, ModelServer

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(*arguments, **env):
    return CliRunner().invoke(main, arguments, env=env, catch_exceptions=False)


def test_the_module_answers_offline():
    output = subprocess.check_output(
        [sys.executable, "-m", "reliable_agent", "--json", "What is 6 times 7?"],
        env={**os.environ, "AGENT_BACKEND": "fake"},
    )

    assert "42" in json.loads(output)["answer"]


def test_the_example_runs_offline_and_shows_its_retry():
    example = ROOT / "examples" / "research_agent.py"
    output = subprocess.check_output([sys.executable, example], text=True)

    assert "Jitter varies" in output and "ConnectionError" in output and "3.5" in output


@pytest.mark.parametrize(
    ("env", "advice"),
    [
        ({}, "Set ANTHROPIC_API_KEY"),
        ({"AGENT_BACKEND": "clause"}, "Use one of: claude"),
        ({"AGENT_BACKEND": "openai_compatible"}, "Set OPENAI_MODEL"),
        ({"ANTHROPIC_API_KEY": "k", "ANTHROPIC_BASE_URL": "localhost"}, "ANTHROPIC_BASE_URL"),
        ({"AGENT_MAX_STEPS": "0"}, "AGENT_MAX_STEPS is '0'. Set it to a whole number, 1 or more"),
        ({"AGENT_MAX_RETRIES": "some"}, "AGENT_MAX_RETRIES is 'some'"),
        ({"AGENT_TIMEOUT": "nan"}, "AGENT_TIMEOUT is 'nan'"),
        ({"AGENT_COST_BUDGET": "$5"}, "AGENT_COST_BUDGET is '$5'"),
        ({"AGENT_PRICE": "2,-1"}, "AGENT_PRICE is '2,-1'"),
    ],
)
def test_a_bad_setting_exits_2_and_says_what_to_set(env, advice):
    result = command("Hello.", **env)

    assert result.exit_code == 2 and advice in result.output


def test_a_bad_limit_in_code_and_an_empty_task_are_refused():
    with pytest.raises(SetupError, match="token_budget is -1"):
        AgentConfig(token_budget=-1)
    assert command(" ", AGENT_BACKEND="fake").exit_code == 2


def test_a_run_that_stops_early_says_why_and_exits_3():
    result = command("What is 2 + 2?", AGENT_BACKEND="fake", AGENT_TOKEN_BUDGET="20")

    assert result.exit_code == 3 and "Stopped early (token_budget)" in result.output


@pytest.mark.parametrize(
    ("step", "code", "shown"),
    [(Fail(401), 2, "OPENAI_API_KEY"), (SPENT_QUOTA, 3, "quota"), ("\x1b[2J", 0, r"\x1b[2J")],
)
def test_what_a_provider_says_is_shown_as_text_with_the_right_exit_code(step, code, shown):
    pytest.importorskip("openai")
    with ModelServer([step]) as server:
        result = command("Hello.", AGENT_BACKEND="openai", **server.env)

    assert result.exit_code == code and shown in result.output


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_dot_env_file_is_read_and_the_shell_wins(encoding):
    lines = 'AGENT_BACKEND=fake\r\nexport AGENT_MAX_STEPS="4" # few\r\nAGENT_TIMEOUT=9\r\n'
    Path(".env").write_bytes(lines.encode(encoding))
    os.environ["AGENT_TIMEOUT"] = "2.5"

    assert build_agent().config == AgentConfig(max_steps=4, timeout_seconds=2.5)


def test_a_line_of_dot_env_that_cannot_be_read_is_not_skipped():
    Path(".env").write_text("AGENT_BACKEND=fake\n\nAGENT_COST_BUDGET: 5\n")

    with pytest.raises(SetupError, match="line 3"):
        build_agent()


def test_the_example_file_holds_the_true_defaults():
    shutil.copy(ROOT / ".env.example", ".env")
    assert "Set ANTHROPIC_API_KEY" in command("Hello.").output

    Path(".env").write_text(Path(".env").read_text().replace("# AGENT_", "AGENT_"))
    os.environ["AGENT_BACKEND"] = "fake"
    config, default = build_agent().config, AgentConfig()
    for name in ("max_steps", "max_tokens", "token_budget", "max_retries", "timeout_seconds"):
        assert getattr(config, name) == getattr(default, name)
