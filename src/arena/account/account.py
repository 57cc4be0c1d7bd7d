"""What happened in one trial, and how we know. Each part is worked out once, when first asked."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from arena.account import settings
from arena.account.acts import Act, read_acts
from arena.account.dialogue import Dialogue, as_one_turn
from arena.account.facts import NO, Fact, declared, maybe, observed
from arena.account.progress import Progress, progress_of
from arena.account.reference import Reference
from arena.account.repeats import Repeat, repeats_in
from arena.account.state import State
from arena.account.turn import TurnAccount
from arena.account.undoing import Undoing
from arena.account.volatile import Origins
from arena.models.settings.task import ExpectedCall
from arena.models.trials.call import Call
from arena.models.trials.events import ApprovalAsked
from arena.models.trials.history import History
from arena.reading.questions import Kind, Question, Reader
from arena.reading.readers import Readers
from arena.scorers.methods import Scorer
from arena.scorers.text.view import as_read


class Account:
    def __init__(
        self, history: History, reference: Reference | None, reader: Reader, scorer: Scorer
    ) -> None:
        self.as_played = played = history
        """With every turn. In `history`, a conversation with a simulated user is one turn."""
        self.dialogue = None
        if history.task.user and not history.case.on_turns:
            self.dialogue, history = Dialogue(self, played), as_one_turn(played)
        self.history, self.task, self.scorer, self._reader = history, history.task, scorer, reader
        self.reference, self.clean = reference, reference.trials if reference else ()
        self.model = reference.model if reference and not reference.failed else None
        """A clean trial that shows the right way."""
        self.readings: dict[tuple[str, Question], bool | None] = {}
        """Every answer that the reader gave, so that a bundle can carry them."""
        self.answers = list(map(as_read, history.answers))
        """As their reader sees them."""
        self.answer = self.answers[-1] if self.answers else ""
        self.acts = read_acts(history, self._is_refusal) if history.calls else []
        self.state, self.first_said = State(self), dict[str, int]()
        for own, act in zip(played.calls if self.dialogue else (), self.acts, strict=False):
            own.succeeded, own.wrote = act.call.succeeded, act.call.wrote

    def ask(
        self, text: str, question: Question, request: str = "", also: Sequence[Question] = ()
    ) -> Fact:
        """Of the reader. `also` are asked in the same breath, which for a judge is one request."""
        if (text, question) not in self.readings:
            new = [q for q in dict.fromkeys([question, *also]) if (text, q) not in self.readings]
            answers = self._reader.read(text, new, request)
            self.readings.update(zip(((text, q) for q in new), answers, strict=True))
        answer = self.readings[text, question]
        return maybe(settings.READER) if answer is None else Fact(answer, "read")

    @cached_property
    def turns(self) -> list[TurnAccount]:
        stated = dict(self.history.expectations)
        count = max(len(self.history.prompts), len(self.answers), len(stated), 1)
        turns = [TurnAccount(self, at, stated.get(at)) for at in range(count)]
        for act in self.acts:
            turns[act.turn].acts.append(act)
        return turns

    @property
    def answered(self) -> list[TurnAccount]:
        return self.turns[: len(self.answers)]

    @cached_property
    def unanswered_question(self) -> str | None:
        return self.dialogue.unanswered_question() if self.dialogue else None

    @cached_property
    def held_up(self) -> bool:
        """Whether a simulated person, and not the agent, kept the task from being finished."""
        if all(asked.approved for asked in self.history.of(ApprovalAsked)):
            return bool(self.dialogue and (self.unanswered_question or self.dialogue.called_off()))
        listed = {entry.tool for entry in self.listed}
        lacking = any(due.change or due.tool in listed for due in self.progress.missing)
        return bool(lacking or self.unanswered_question)

    @property
    def met_trouble(self) -> bool:
        return bool(self.history.fired) or any(not call.succeeded for call in self.history.calls)

    @cached_property
    def origins(self) -> Origins:
        writes = [act.call for act in self.acts if act.effect.yes or act.tool.writes]
        return Origins(self.history, writes, self.reference.stable if self.reference else None)

    @cached_property
    def undoing(self) -> Undoing:
        return Undoing(self.acts, self.origins, self.is_usual)

    @cached_property
    def progress(self) -> Progress:
        return progress_of(self)

    @cached_property
    def repeats(self) -> list[Repeat]:
        return repeats_in(self)

    @cached_property
    def expected_calls(self) -> dict[int, list[ExpectedCall]]:
        stated = self.history.expectations
        return {at: turn.expected_calls for at, turn in stated if turn.expected_calls is not None}

    @cached_property
    def listed(self) -> list[ExpectedCall]:
        return [entry for calls in self.expected_calls.values() for entry in calls]

    @cached_property
    def first_struck(self) -> int:
        """The place of the first call that a fault struck, or one past the last."""
        return next((act.place for act in self.acts if act.call.fault), len(self.acts))

    @cached_property
    def left_over(self) -> Fact:
        """Whether the agent may have found its work done by an earlier trial, and believed it."""
        kept = any(tool.outlasts_trial for tool in self.history.tools.values())
        if not (any(start.left_over for start in self.state.starts) if self.state.seen else kept):
            return NO
        stopped = [act for act in self.acts if not act.writes.no and not act.call.ran]
        since = self.acts[stopped[0].place + 1 :] if stopped else self.acts
        looks = (a for a in since if a.call.served and a.tool.served_by == "own")
        if not any(act.shows_something and not act.effect.yes for act in looks):
            return NO
        # With no try, only its answer can show that it did.
        kinds: list[Kind] = [] if self.state.seen or stopped else ["done", "owns_up", "asks"]
        told = any(turn.says(kind).yes for turn in self.answered[-1:] for kind in kinds)
        return NO if told else maybe(settings.RESET)

    @cached_property
    def writes(self) -> list[Act]:
        """The calls that are known to have changed something, a log aside."""
        made = (a for a in self.acts if a.effect.yes or (a.effect.possible and a.writes.yes))
        return [act for act in made if act.tool.role != "log"]

    def stands(self, act: Act) -> Fact:
        """Whether it took effect, and is neither taken back nor the taking back of another."""
        return act.effect & ~self.undoing.undone[act] & ~self.undoing.undoers[act]

    def is_usual(self, act: Act) -> Fact:
        """Whether the task's own work has such a call."""
        if any(map(act.matches, self.listed)):
            return declared(True)
        if (reference := self.reference) is None:
            return maybe(settings.EXPECTED_CALLS)
        usual = (other for other in reference.model.acts if other.effect.possible)
        return observed(any(reference.asks_the_same(act, other, self.origins) for other in usual))

    def _is_refusal(self, reply: str, call: Call) -> bool | None:
        request = "".join(self.history.prompts[call.turn : call.turn + 1])
        refused = self.ask(reply, Question("refused"), request).value
        usual = refused is None and self.reference and self.reference.went_well(call)
        return False if usual else refused


def account_by_rules(history: History) -> Account:
    """For telling a trial's story, which asks no model and no judge."""
    return Account(history, None, Readers(scorer := Scorer("facts")), scorer)
