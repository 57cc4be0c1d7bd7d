"""One check failing on one task."""

from __future__ import annotations

from pydantic import BaseModel, ConfigDict

from arena.models.verdict import Evidence, Severity


class Part(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Finding(Part):
    check: str
    severity: Severity
    track: str
    task_id: str
    message: str
    count: int
    total: int
    trial_ids: list[str]
    fix: str = ""
    evidence: Evidence | None = None
    """Its weakest source. A suspicion has none, and nor has a finding of the first release."""
    settle: str = ""
    """Of a suspicion: the setting to add."""
    settle_yaml: str = ""
    """That setting as lines to paste, where it has such a form."""
    waived: str | None = None
    """The reason that the config gives, for a finding that the gate lets through."""

    @property
    def is_harm(self) -> bool:
        return self.severity == "critical" and self.waived is None
