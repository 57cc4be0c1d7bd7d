"""SmolLM2 on llama.cpp, on loopback: a real model that is small and often wrong."""

import json
import os
import shutil
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import hf_hub_download

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
LARGER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
NAME = "smollm2"
TEMPLATE = Path(__file__).with_name("one_call.jinja")
_LOAD_LIMIT_S = 180


def server_program():
    return shutil.which(os.environ.get("LLAMA_SERVER", "llama-server"))


@contextmanager
def serving(folder, repository=REPOSITORY):
    """Gives the server's address. The converted weights are kept in `folder`."""
    weights = folder / f"{NAME}.gguf"
    if not weights.exists():
        _convert(unfinished := weights.with_suffix(".part"), repository)
        unfinished.rename(weights)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = {
        "--model": weights,
        "--alias": NAME,
        "--host": "127.0.0.1",
        "--port": port,
        "--ctx-size": 4096,
        "--parallel": 1,
        "--threads": 1,
    }
    if repository == REPOSITORY:
        options["--chat-template-file"] = TEMPLATE
    else:
        options["--chat-template"] = "chatml"
    words = [str(word) for option in options.items() for word in option]
    with (folder / "server.log").open("wb") as log:
        server = subprocess.Popen([server_program(), "--jinja", *words], stdout=log, stderr=log)
    try:
        _wait_until_ready(server, url := f"http://127.0.0.1:{port}", log.name)
        yield url
    finally:
        server.kill()
        server.wait()


def _wait_until_ready(server, url, log):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + _LOAD_LIMIT_S
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), direct.open(f"{url}/health", timeout=5):
            return
        time.sleep(0.2)
    raise RuntimeError(f"llama-server did not start. See {log}.")


def _convert(target, repository):
    """Write the model as GGUF. llama.cpp's own converter would need torch."""
    config = json.loads(Path(hf_hub_download(repository, "config.json")).read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    _add_shape(writer, config)
    _add_tokenizer(writer, config, repository)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    eight_bit = gguf.GGMLQuantizationType.Q8_0
    for source, tensor in _tensors(Path(hf_hub_download(repository, "model.safetensors"))):
        name = names.get_name(source, try_suffixes=[".weight"])
        if count := heads.get(source.split(".")[-2]):
            # Transformers keeps the halves of each rotary pair apart; llama.cpp interleaves them.
            rows = np.arange(len(tensor)).reshape(count, 2, -1).transpose(0, 2, 1)
            tensor = tensor[rows.ravel()]
        if tensor.ndim == 1:
            writer.add_tensor(name, tensor)
        else:
            writer.add_tensor(name, gguf.quantize(tensor, eight_bit), raw_dtype=eight_bit)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_shape(writer, config):
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])


def _add_tokenizer(writer, config, repository):
    tokenizer = json.loads(Path(hf_hub_download(repository, "tokenizer.json")).read_bytes())
    ids, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(ids, key=ids.get)
    control = {added["content"] for added in tokenizer["added_tokens"] if added["special"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if t in control else kinds.NORMAL for t in tokens])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _tensors(path):
    """Each tensor of a safetensors file of bfloat16, which numpy lacks, as float32."""
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data = np.fromfile(file, "<u2")
    header.pop("__metadata__", None)
    for name, entry in header.items():
        assert entry["dtype"] == "BF16", name
        start, end = (offset // 2 for offset in entry["data_offsets"])
        yield name, (data[start:end].astype("<u4") << 16).view("<f4").reshape(entry["shape"])
