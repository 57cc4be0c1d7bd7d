"""A whole config file."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PrivateAttr, model_validator

from arena.models.fields import Section, Text, Texts, listed
from arena.models.settings.agent import AgentConfig
from arena.models.settings.engine import EngineSettings
from arena.models.settings.fault_names import FaultName
from arena.models.settings.gate import BudgetConfig, GateConfig
from arena.models.settings.track_name import AnyTrackName, TrackName

SimilarityMethod = Literal["auto", "facts", "semantic", "llm"]

VariantKind = Literal[
    "typos", "reworded", "case", "distraction", "punctuation", "politeness", "spacing", "paraphrase"
]


class Price(Section):
    """US dollars for a million tokens."""

    input: float = Field(ge=0, description="US dollars for a million input tokens.")
    output: float = Field(ge=0, description="US dollars for a million output tokens.")


class EvalConfig(EngineSettings):
    tracks: Annotated[list[AnyTrackName], BeforeValidator(listed)] = Field(
        [TrackName.CONSISTENCY],
        min_length=1,
        description="What to test: built-in tracks, or your own as module::Class.",
    )
    task_suite: Text = Field(
        "general_v1", description="A built-in suite's name, or a file beside the config."
    )
    runs_per_track: int = Field(
        10,
        ge=1,
        description="A track's trials, over all its cases. The default grows to reach every task.",
    )
    repeats: int | None = Field(
        None, ge=1, description="Run every case this many times, in place of `runs_per_track`."
    )
    seed: int = Field(0, description="Decides the noise and the planted facts.")
    faults: list[FaultName] | None = Field(
        None,
        min_length=1,
        description="Only these faults, and your own as module::Class. By default, all.",
    )
    variants: list[VariantKind] | None = Field(
        None, min_length=1, description="Only these input variants. By default, all."
    )
    checks: Texts = Field([], description="Your own checks, each module::function.")
    similarity: SimilarityMethod = Field(
        "auto",
        description="How answers are compared. `auto` is `semantic` where that extra is installed.",
    )
    models_dir: Text | None = Field(None, description="A folder with the local models.")
    paraphrase_model: Text | None = Field(
        None, description="The model that rewords prompts. It judges too, unless a judge is named."
    )
    paraphrase_provider: Text | None = Field(None, description="That model's provider.")
    judge_model: Text | None = Field(
        None, description="The model that judges. With none, checks run offline."
    )
    judge_provider: Text | None = Field(None, description="That model's provider.")
    user_model: Text | None = Field(
        None, description="The model that plays a task's `user`. With none, it follows its rules."
    )
    user_provider: Text | None = Field(None, description="That model's provider.")
    judge_timeout_seconds: float = Field(60, gt=0, description="After this, a judgment is unknown.")
    prices: dict[str, Price] = Field(
        {}, description="Prices by model name, where the known one is missing or wrong."
    )
    budget: BudgetConfig = Field(
        default_factory=BudgetConfig,
        description="What the run may spend. It stops there, and can be resumed.",
    )

    @property
    def stated_runs(self) -> int | None:
        """`runs_per_track` where the user chose it. The default grows to reach every task."""
        stated = "runs_per_track" in self.model_fields_set and self.repeats is None
        return self.runs_per_track if stated else None


class OutputConfig(Section):
    output_dir: Text = Field("reports", description="Holds the reports and the store.")
    report_format: Literal["markdown", "json", "html"] = Field(
        "markdown", description="Markdown and JSON are always written. `html` adds a page."
    )
    export_failure_clips: bool = Field(
        True, description="Put the timelines of failed trials in the report."
    )
    leaderboard_submit: bool = Field(
        False, description="Enter the run on the local leaderboard. Nothing is sent."
    )


class ArenaConfig(Section):
    agent: AgentConfig = Field(description="What is tested.")
    eval: EvalConfig = Field(default_factory=EvalConfig, description="How it is tested.")
    gate: GateConfig | None = Field(
        None, description="What the run must reach. With one, a critical finding fails too."
    )
    output: OutputConfig = Field(
        default_factory=OutputConfig, description="What is written, and where."
    )

    _source: Path | None = PrivateAttr(None)
    _task_inputs: frozenset[str] = PrivateAttr(frozenset())

    @model_validator(mode="before")
    @classmethod
    def _skip_empty_sections(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {k: v for k, v in data.items() if v is not None or k not in ("eval", "output")}

    @property
    def source(self) -> Path | None:
        """The file that this config was read from."""
        return self._source

    @property
    def folder(self) -> Path:
        """Where the agent's code and the suite are looked for first."""
        return self._source.parent if self._source else Path.cwd()

    @property
    def input_names(self) -> frozenset[str]:
        """The inputs that the agent's section gives, or that some task does."""
        return self._task_inputs.union(self.agent.inputs)

    def with_task_inputs(self, names: Iterable[str]) -> ArenaConfig:
        config = self.model_copy()
        config._task_inputs = frozenset(names)
        return config

    def read_from(self, source: Path | None) -> ArenaConfig:
        self._source = source.absolute() if source else None
        return self
