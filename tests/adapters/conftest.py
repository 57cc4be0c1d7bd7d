import pytest

from tests.adapters.bench import Bench
from tests.support.model_server import ModelServer
from tests.support.shop_model import shop_model


@pytest.fixture
def model():
    """Set `model.script` for anything other than the refund desk."""
    with ModelServer(shop_model) as server:
        yield server


@pytest.fixture
def bench(tmp_path, model):
    return Bench(tmp_path, model.env)
