"""Importing what an extra installs."""

from __future__ import annotations

import importlib
from typing import Any

from arena.errors import MissingExtra


def require(module: str, agent_type: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtra(f"agent.type: {agent_type} ({error})", extra) from None
