"""The names that `eval.faults` takes."""

from __future__ import annotations

import pkgutil
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, WithJsonSchema

from arena.errors import nearest


@cache
def built_in_faults() -> tuple[str, ...]:
    """The files of `faults/kinds`, which are listed and not imported: they depend on the models."""
    folder = Path(__file__).parents[2] / "faults" / "kinds"
    return tuple(module.name for module in pkgutil.iter_modules([str(folder)]))


def _known(name: str) -> str:
    if "::" not in name and name not in built_in_faults():
        raise ValueError(f"there is no fault {name!r}. {nearest(name, built_in_faults())}")
    return name


_SCHEMA = {"anyOf": [{"enum": list(built_in_faults())}, {"type": "string", "pattern": "::"}]}
FaultName = Annotated[str, AfterValidator(_known), WithJsonSchema(_SCHEMA)]
