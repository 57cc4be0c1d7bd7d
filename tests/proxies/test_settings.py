import re
import sys

import pytest

from arena.adapters.proxies.hub import Proxies
from arena.config import load_config
from arena.errors import ConfigError, MissingExtra
from arena.intercept.toolbox import Toolbox
from arena.models.settings.proxies import ModelProxyConfig
from reliable_agent.redaction import redact


def load(project, lines):
    text = "agent:\n  name: A\n  type: command\n  command: agent\n" + f"  {lines}\n"
    return load_config(project.write("arena.yaml", text))


@pytest.mark.parametrize("switch, on", [("true", True), ("{}", True), ("false", False)])
def test_a_proxy_is_switched_on_or_off_by_one_word(project, switch, on):
    agent = load(project, f"mcp: {switch}\n  model_proxy: {switch}").agent

    assert (bool(agent.mcp), bool(agent.model_proxy)) == (on, on)


@pytest.mark.parametrize(
    "lines, advice",
    [
        ("mcp: {command: a, url: 'http://127.0.0.1/mcp'}", "both `command` and `url`"),
        ("mcp: {url: 'localhost:8000'}", "http://"),
        ("mcp: {comand: a}", "Did you mean 'command'"),
        ("mcp: {headers: {a: b}}", "no `url`"),
        ("mcp: [{command: a}, {command: b}]", "`url_variable`"),
        ("mcp: [{command: a}, {command: b, url_variable: ARENA_MCP_URL}]", "two proxies"),
        ("mcp: {url_variable: $URL}", "name of an environment variable"),
        ("mcp: node server.js", "command: "),
        ("model_proxy: {burst: 0}", "burst"),
        ("model_proxy: http://127.0.0.1/v1", "openai_url: "),
    ],
)
def test_a_bad_setting_is_refused_with_its_cure(project, lines, advice):
    with pytest.raises(ConfigError, match=re.escape(advice)):
        load(project, lines)


@pytest.mark.parametrize("setting, extra", [("mcp", "mcp"), ("model_proxy", "proxy")])
def test_a_missing_extra_gives_its_install_command(project, monkeypatch, setting, extra):
    monkeypatch.delitem(sys.modules, "arena.adapters.proxies.gateway", raising=False)
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    config = load(project, f"{setting}: true")

    with pytest.raises(MissingExtra, match=re.escape(f'pip install ".[{extra}]"')):
        Proxies(config, Toolbox(config.agent, config.folder))


def test_an_upstream_with_its_password_masked_can_be_read_back_from_a_report():
    masked = redact("http://desk:open-sesame@127.0.0.1:8080/v1")

    assert "open-sesame" not in masked
    assert ModelProxyConfig(openai_url=masked).openai_url == masked
