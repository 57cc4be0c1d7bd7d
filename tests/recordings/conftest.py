import pytest
from click.testing import CliRunner

from arena.cli.main import main


@pytest.fixture
def arena(project):
    return lambda *arguments: CliRunner().invoke(main, arguments, catch_exceptions=False)
