"""What a run must reach, and what it may spend."""

from __future__ import annotations

from typing import Annotated

from pydantic import BeforeValidator, Field

from arena.models.fields import Section, Text, listed

Share = Annotated[float, Field(ge=0, le=1)]


class Waiver(Section):
    check: Text = Field(description="The check whose findings do not fail the gate.")
    task_id: Text | None = Field(None, description="Only on this task. By default, on all.")
    reason: Text = Field(description="Why. The report shows it beside the finding.")


class GateConfig(Section):
    min_score: Share | None = Field(
        None, description="The floor for the lower of the overall score and the clean pass rate."
    )
    min_track_score: Share | dict[str, Share] | None = Field(
        None, description="One floor for every track, or one for each named track."
    )
    min_task_pass_rate: Share | None = Field(
        None, description="The floor for each task's clean trials."
    )
    waive: Annotated[list[Waiver], BeforeValidator(listed)] = Field(
        default_factory=list, description="Findings that are accepted. They are still shown."
    )


class BudgetConfig(Section):
    trials: int | None = Field(None, ge=1, description="The most trials.")
    tokens: int | None = Field(
        None, ge=1, description="The most tokens in and out, the judge's and paraphraser's too."
    )
    dollars: float | None = Field(
        None, gt=0, description="US dollars for model calls, the judge's and paraphraser's too."
    )
    minutes: float | None = Field(
        None, gt=0, description="The longest time. A resumed run starts its clock again."
    )
