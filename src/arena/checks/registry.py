"""The built-in checks: each function in this folder that `@check` describes."""

from __future__ import annotations

import pkgutil
from functools import cache
from importlib import import_module
from typing import get_args

from arena import checks
from arena.checks.check import Check
from arena.models.verdict import Severity


@cache
def built_in_checks() -> dict[str, Check]:
    """By name, the gravest first."""
    modules = pkgutil.walk_packages(checks.__path__, f"{checks.__name__}.")
    members = (member for one in modules for member in vars(import_module(one.name)).values())
    found = {one for member in members if isinstance(one := getattr(member, "check", 0), Check)}
    order = sorted(found, key=lambda c: (get_args(Severity).index(c.severity), c.rank, c.name))
    return {one.name: one for one in order}


def title_of(check: str) -> str:
    known = built_in_checks().get(check)
    return known.title if known else f"It failed the check {check}"
