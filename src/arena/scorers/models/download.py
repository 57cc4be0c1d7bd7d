"""Finds the local models: in a folder, in the Hugging Face cache, or by download."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import NamedTuple

from arena.errors import ArenaError

_FILES = ("config.json", "tokenizer.json", "model.safetensors")


class Model(NamedTuple):
    repository: str
    revision: str  # Pinned, so that a new upload cannot move anyone's scores.
    megabytes: int

    @property
    def folder_name(self) -> str:
        return self.repository.partition("/")[2]


EMBEDDING = Model(
    "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", 91
)
NLI = Model(
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", "6f5cf0a2b59cabb106aca4c287eed12e357e90eb", 378
)
MULTILINGUAL = Model(
    "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli", "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c", 574
)


class ModelUnavailable(ArenaError):
    """A local model cannot be downloaded or read."""


def locate(model: Model, models_dir: Path | None) -> Path:
    """The folder that holds the model. With `models_dir`, nothing is downloaded."""
    folder = _download(model) if models_dir is None else models_dir / model.folder_name
    for name in _FILES:
        if not (folder / name).is_file():
            raise ModelUnavailable(
                f"{folder / name} does not exist, and the semantic method needs it. Fetch it with: "
                f"hf download {model.repository} {' '.join(_FILES)} "
                f"--revision {model.revision} --local-dir {folder}"
            )
    if (weights := folder / _FILES[-1]).stat().st_size < model.megabytes * 950_000:
        raise ModelUnavailable(f"{weights} cannot be read, as it is cut short. Fetch it again.")
    return folder


def _download(model: Model) -> Path:
    # Where the client keeps it by default. Importing the client takes longer than many runs.
    home = os.environ.get("HF_HOME", f"{os.environ.get('XDG_CACHE_HOME', '~/.cache')}/huggingface")
    cache = Path(os.environ.get("HF_HUB_CACHE", f"{home}/hub")).expanduser()
    usual = cache / f"models--{model.repository.replace('/', '--')}" / "snapshots" / model.revision
    if all((usual / name).is_file() for name in _FILES):
        return usual
    from huggingface_hub import hf_hub_download

    size = f"{model.megabytes} MB, once"
    print(f"Downloading {model.repository} ({size}) for the semantic method.", file=sys.stderr)
    try:
        for name in _FILES:
            hf_hub_download(model.repository, name, revision=model.revision, cache_dir=cache)
    except Exception as error:  # The client raises its own errors, its HTTP library's and OSError.
        raise ModelUnavailable(
            f"The semantic method needs {model.repository}, which could not be downloaded from "
            f"Hugging Face ({type(error).__name__}). Check the network and the free disk space, "
            f"or point ARENA_MODELS_DIR at a folder that holds the models, "
            f"or set eval.similarity to facts."
        ) from error
    return usual
