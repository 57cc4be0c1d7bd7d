"""The numpy encoders against outputs that benchmarks/record_reference_outputs.py recorded."""

import json
from pathlib import Path

import pytest

from arena.scorers.models.download import EMBEDDING, MULTILINGUAL, NLI, locate

RECORDED = json.loads(Path(__file__).with_name("reference_outputs.json").read_bytes())
PAIRS = [tuple(pair) for pair in RECORDED["pairs"]]


@pytest.mark.parametrize("model", [NLI, MULTILINGUAL], ids=["English", "multilingual"])
def test_a_batch_of_inferences_is_the_references(semantic, model):
    from arena.scorers.models.nli import NliModel

    network = NliModel(locate(model, semantic.models_dir))

    for states, wanted in zip(network.states(PAIRS), RECORDED[model.repository], strict=True):
        assert network.inference(states) == pytest.approx(wanted["inference"], abs=0.005)
        assert states.mean(0)[:8].tolist() == pytest.approx(wanted["mean_state"], abs=0.01)


def test_cosines_are_the_references(semantic):
    from arena.scorers.models.transformer import Embedder

    embedder = Embedder(locate(EMBEDDING, semantic.models_dir))

    cosines = [float(embedder.vector(a) @ embedder.vector(b)) for a, b in PAIRS]
    assert cosines == pytest.approx(RECORDED[EMBEDDING.repository], abs=0.002)
