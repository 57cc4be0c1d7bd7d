"""What the gate said of a run."""

from __future__ import annotations

from typing import Literal

from pydantic import BaseModel, ConfigDict


class GateResult(BaseModel):
    model_config = ConfigDict(defer_build=True)

    status: Literal["pass", "fail", "inconclusive"]
    reasons: list[str] = []
