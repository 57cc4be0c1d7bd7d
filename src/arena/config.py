"""Reading a config file."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from arena.errors import ConfigError, nearest
from arena.files.document import Document
from arena.files.text import read_text
from arena.files.yaml_file import parse_yaml
from arena.models.settings.config import ArenaConfig
from arena.privacy.secrets import learn_secrets

ConfigSource = str | Path | ArenaConfig | Mapping[str, Any]


def load_config(source: ConfigSource, *, tracks: Collection[str] | None = None) -> ArenaConfig:
    """A valid config, or a `ConfigError`. With `tracks`, any other track name is refused."""
    config = _load(source, tracks)
    learn_secrets(config)
    return config


def _load(source: ConfigSource, tracks: Collection[str] | None) -> ArenaConfig:
    if isinstance(source, ArenaConfig):
        _refuse_unknown_tracks(Document("the config", None), source, tracks)
        return source
    if isinstance(source, Mapping):
        return _parse(Document("the config", dict(source)), tracks)
    path = Path(source)
    if not path.exists():
        raise ConfigError(f"{path}: there is no such config file. Check the path, or create it.")
    return parse_config(read_text(path), str(path), tracks=tracks).read_from(path)


def parse_config(text: str, name: str, *, tracks: Collection[str] | None = None) -> ArenaConfig:
    return _parse(parse_yaml(text, name), tracks)


def _parse(document: Document, tracks: Collection[str] | None) -> ArenaConfig:
    config = document.parse(ArenaConfig)
    _refuse_unknown_tracks(document, config, tracks)
    return config


def _refuse_unknown_tracks(
    document: Document, config: ArenaConfig, tracks: Collection[str] | None
) -> None:
    names = [str(name) for name in config.eval.tracks]
    for index, name in enumerate(names):
        location = ("eval", "tracks", index)
        if name in names[:index]:
            raise document.error(location, f"eval.tracks lists {name!r} twice. Keep one.")
        if tracks is not None and name not in tracks and "::" not in name:
            advice = nearest(name, map(str, tracks))
            raise document.error(location, f"there is no track {name!r}. {advice}")
