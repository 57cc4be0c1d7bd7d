import pytest

from tests.services.shop import Shop


@pytest.fixture
def shop():
    with Shop() as running:
        yield running
