"""The names that `eval.faults` takes."""

from __future__ import annotations

import pkgutil
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, WithJsonSchema

from arena.errors import nearest
from arena.models.fields import as_choice


@cache
def built_in_faults() -> tuple[str, ...]:
    """The files of `faults/kinds`, which are listed and not imported: they depend on the models."""
    folder = Path(__file__).parents[2] / "faults" / "kinds"
    return tuple(module.name for module in pkgutil.iter_modules([str(folder)]))


def _known(name: str) -> str:
    if "::" in name:
        return name
    if as_choice(name) not in built_in_faults():
        advice = nearest(name, built_in_faults()).rstrip(".")
        raise ValueError(f"is {name!r}, which is no fault. {advice}")
    return str(as_choice(name))


_SCHEMA = {"anyOf": [{"enum": list(built_in_faults())}, {"type": "string", "pattern": "::"}]}
FaultName = Annotated[str, AfterValidator(_known), WithJsonSchema(_SCHEMA)]
