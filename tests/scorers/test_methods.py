import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from arena.errors import ConfigError, MissingExtra
from arena.scorers import semantic_similarity
from arena.scorers.llm.judge import Judge
from arena.scorers.methods import Scorer
from arena.scorers.models.download import EMBEDDING, NLI, ModelUnavailable, locate
from reliable_agent.catalog import PROVIDERS
from tests.support.model_server import ModelServer


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    keys = [name for provider in PROVIDERS.values() for name in provider.key_variables]
    for name in ("ARENA_SIMILARITY", *keys):
        monkeypatch.delenv(name, raising=False)


def python(code, **env):
    command = [sys.executable, "-c", f"from arena.scorers.methods import Scorer\n{code}"]
    return subprocess.run(command, env=os.environ | env, capture_output=True, text=True)


def test_auto_takes_semantic_where_it_is_installed_unless_told_otherwise(semantic, monkeypatch):
    assert (Scorer().method, Scorer().notice) == ("semantic", None)
    monkeypatch.setenv("ARENA_SIMILARITY", "facts")
    assert (Scorer().method, Scorer("semantic").method) == ("facts", "semantic")
    assert "set eval.similarity to semantic" in Scorer().notice


def test_without_the_extra_auto_takes_facts_and_names_the_better_method(monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenizers", None)

    assert Scorer().method == "facts"
    assert 'pip install ".[semantic]"' in Scorer().notice
    with pytest.raises(MissingExtra):
        Scorer("semantic")


@pytest.mark.parametrize("installed", [True, False])
def test_whoever_chose_facts_is_not_told_of_a_better_method(monkeypatch, installed):
    if not installed:
        monkeypatch.setitem(sys.modules, "tokenizers", None)

    assert (Scorer("facts").method, Scorer("facts").notice) == ("facts", None)


def test_bad_arguments_are_explained(monkeypatch):
    with pytest.raises(ConfigError, match="Did you mean 'semantic'"):
        Scorer("semantik")
    with pytest.raises(TypeError, match="b must be a str, not NoneType"):
        semantic_similarity("a", None)
    monkeypatch.setenv("ARENA_SIMILARITY", "cosine")
    with pytest.raises(ConfigError, match="ARENA_SIMILARITY is 'cosine'"):
        Scorer()


def test_llm_without_a_key_never_passes_for_the_judge():
    scorer = Scorer("llm")

    assert f"`{scorer.method}` method stood in" in scorer.notice
    with pytest.raises(ConfigError, match="API key"):
        semantic_similarity("a", "b", "llm")


def test_llm_gives_the_judges_score_or_unknown(monkeypatch):
    pytest.importorskip("openai")
    with ModelServer() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        scorer = Scorer("llm", judge=Judge.open("openai_compatible", "local", cache={})[0])
        server.script = [json.dumps({"verdict": "fail", "score": 0.1, "reason": "Not so."})] * 4

        assert scorer.similarity("Paid.", "Unpaid.") == 0.1
        assert scorer.unsupported(["It is late."], "It is on time.") == ["Not so."]
        assert scorer.unsupported(["It is $5."], "It is $80.") == ["$80"]
        assert scorer.contradicts("It is late.", "It is delayed.") is False
        server.script = ["I would rather not say."] * 8
        assert scorer.similarity("Sent.", "Lost.") is None
        assert scorer.unsupported(["It is lost."], "It is sent.") is None


def test_no_model_is_loaded_until_two_texts_differ(semantic):
    done = python(
        "import sys; Scorer('semantic').similarity('Paid $4.', ' Paid  $4.');"
        "print('numpy' in sys.modules)"
    )

    assert done.stdout == "False\n"


def test_models_are_read_from_a_folder(semantic, tmp_path):
    for model in (EMBEDDING, NLI):
        (tmp_path / model.folder_name).symlink_to(locate(model, None))
    pair = "It was sent.", "We mailed it."
    scorer = Scorer("semantic", models_dir=tmp_path)

    with ThreadPoolExecutor(4) as pool:
        scores = set(pool.map(lambda _: scorer.similarity(*pair), range(4)))

    assert scores == {semantic.similarity(*pair)}


def test_a_missing_or_broken_model_file_is_named_before_any_scoring(semantic, tmp_path):
    scorer = Scorer("semantic", models_dir=tmp_path)
    with pytest.raises(ModelUnavailable, match=r"config\.json does not exist.*hf download"):
        scorer.prepare()

    (folder := tmp_path / EMBEDDING.folder_name).mkdir()
    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        (folder / name).write_text("cut short")
    with pytest.raises(ModelUnavailable, match=r"model\.safetensors cannot be read"):
        scorer.prepare()


def test_a_model_that_cannot_be_downloaded_names_the_ways_out(semantic, tmp_path):
    class Refusing(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_error(403)

        do_GET = do_HEAD

    with HTTPServer(("127.0.0.1", 0), Refusing) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        done = python(
            "Scorer('semantic').prepare()",
            HF_ENDPOINT=f"http://127.0.0.1:{hub.server_port}",
            HF_HOME=str(tmp_path),
            HF_HUB_CACHE=str(tmp_path),
            HF_HUB_DISABLE_TELEMETRY="1",
            ARENA_MODELS_DIR="",
            NO_PROXY="127.0.0.1",
        )
        hub.shutdown()

    assert "could not be downloaded" in done.stderr
    assert "set eval.similarity to facts" in done.stderr
