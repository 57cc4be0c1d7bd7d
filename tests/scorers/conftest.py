import pytest

from arena.scorers.methods import Scorer
from arena.scorers.models.download import ModelUnavailable
from tests.support.missing import missing


@pytest.fixture(scope="session")
def semantic():
    """The real models, which are downloaded on the first run."""
    for module in ("huggingface_hub", "numpy", "safetensors", "threadpoolctl", "tokenizers"):
        pytest.importorskip(module)
    scorer = Scorer("semantic")
    try:
        scorer.prepare()
    except ModelUnavailable as error:
        missing(str(error))
    return scorer


@pytest.fixture(params=["facts", "semantic"])
def scorer(request):
    return Scorer("facts") if request.param == "facts" else request.getfixturevalue("semantic")
