"""Both ways of starting the dashboard keep it to this machine."""

import sys

import pytest
import yaml
from click.testing import CliRunner

from arena.cli.main import main
from arena.dashboard.server import SETTINGS, forbid_address_lookups
from tests.support.project import REPOSITORY


def test_both_ways_of_starting_have_the_same_settings():
    lines = (REPOSITORY / "dashboard/.streamlit/config.toml").read_text().splitlines()
    pairs = (line.split(" = ") for line in lines if not line.startswith("#"))

    assert {name: yaml.safe_load(value) for name, value in pairs} == SETTINGS
    assert SETTINGS["server.address"] == "127.0.0.1"
    assert SETTINGS["browser.gatherUsageStats"] is False


def test_a_request_from_another_site_is_refused_with_no_address_looked_up(monkeypatch):
    net_util = pytest.importorskip("streamlit.net_util")
    from streamlit.web.server.server_util import is_url_from_allowed_origins

    for name in ("get_external_ip", "get_internal_ip"):
        monkeypatch.setattr(net_util, name, lambda: pytest.fail("an address was looked up"))

    forbid_address_lookups()

    assert not is_url_from_allowed_origins("http://elsewhere.invalid")


def test_without_the_extra_the_command_says_how_to_install_it(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "streamlit.web.cli", None)

    result = CliRunner().invoke(main, ["dashboard"])

    assert (result.exit_code, 'pip install ".[dashboard]"' in result.output) == (2, True)
