"""The worlds, by the name that a suite gives."""

from __future__ import annotations

import pkgutil

from arena.worlds.base import World

WORLDS = {
    "shop": "arena.worlds.shop:Shop",
    "office": "arena.worlds.office:Office",
    "bank": "arena.worlds.bank:Bank",
    "clinic": "arena.worlds.clinic:Clinic",
}


def world_class(name: str) -> type[World]:
    found: type[World] = pkgutil.resolve_name(WORLDS[name])
    return found
