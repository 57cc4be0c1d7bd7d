"""What a track can see of the run that it is part of."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from arena.account.account import Account
from arena.models.results.outcome import Outcome
from arena.models.settings.config import EvalConfig
from arena.models.settings.task import Task
from arena.models.tools import Inventory
from arena.models.trials.history import History
from arena.models.trials.trial import Case
from arena.privacy.masking import Masker
from arena.reading.questions import Reader
from arena.reading.readers import Readers
from arena.scorers.llm.spending import Meter
from arena.scorers.methods import Scorer

if TYPE_CHECKING:
    from arena.scorers.llm.judge import Judge
    from arena.scorers.llm.paraphraser import Paraphraser


@dataclass
class RunContext:
    settings: EvalConfig
    tasks: list[Task]
    inventory: Inventory
    scorer: Scorer
    history: Callable[[str], History]
    """Reads a trial back from the store, by its id."""
    judge: Judge | None = None
    paraphraser: Paraphraser | None = None
    masker: Masker = field(default_factory=Masker)
    meter: Meter = field(default_factory=Meter)
    _duplicated: set[str] = field(default_factory=set)
    _clean: dict[tuple[str, bool], list[Outcome]] = field(default_factory=dict)

    @cached_property
    def places(self) -> dict[str, int]:
        """Each task's position in the suite."""
        return {task.id: place for place, task in enumerate(self.tasks)}

    @cached_property
    def reader(self) -> Reader:
        return Readers(self.scorer)

    def account(self, trial_id: str) -> Account:
        """Of a stored trial by itself, held against no other."""
        return Account(self.history(trial_id), None, self.reader, self.scorer)

    def remember(self, outcomes: Iterable[Outcome]) -> None:
        for outcome in outcomes:
            case = outcome.trial.case
            if case.clean and not case.planted:
                self._clean.setdefault((case.task_id, self.is_apart(case)), []).append(outcome)
            elif outcome.status_of("duplicate_effect") == "fail":
                self._duplicated.add(outcome.trial.id)

    def is_apart(self, case: Case) -> bool:
        """Whether it is of a conversation that its task has beside a prompt."""
        return case.on_turns and self.tasks[self.places[case.task_id]].has_turns_apart

    def repeated_a_write(self, trial_id: str) -> bool:
        return trial_id in self._duplicated

    def clean(self, task_id: str, *, on_turns: bool = False) -> list[Outcome]:
        """The task's trials so far, on any track, with no fault and no variant.

        `on_turns` gives those of the turns that it has apart from a prompt.
        """
        return self._clean.get((task_id, on_turns), [])

    def exemplar(self, task_id: str, *, on_turns: bool = False) -> Outcome | None:
        """The clean trial that faults are planned on: the first of those that went best."""

        def rank(outcome: Outcome) -> tuple[bool, bool, bool]:
            idle = not (outcome.tool_sequence or outcome.model_calls)
            return idle, outcome.status == "fail", not outcome.finished

        return min(self.clean(task_id, on_turns=on_turns), key=rank, default=None)

    def answers(self, outcome: Outcome) -> tuple[str, ...]:
        if outcome.answers is not None:
            return outcome.answers
        return tuple(self.history(outcome.trial.id).answers)


def clean_case(task: Task, *, on_turns: bool = False) -> Case:
    on_turns = on_turns or task.is_only_turns
    prompts = tuple(turn.prompt for turn in task.turns) if on_turns else (task.prompt,)
    return Case(task.id, prompts, on_turns)
