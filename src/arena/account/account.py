"""What happened in one trial, and how we know. Each part is worked out once, when first asked."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from arena.account import settings
from arena.account.acts import Act, read_acts, words_of_reply
from arena.account.claims import Claims
from arena.account.dialogue import Dialogue, as_one_turn
from arena.account.expected_calls import matches
from arena.account.expected_changes import Matched, leads_to, match_changes
from arena.account.facts import NO, YES, Fact, declared, maybe, observed
from arena.account.marks import Mark, marks_of
from arena.account.net_changes import Counts, net_changes
from arena.account.progress import Progress, progress_of
from arena.account.reference import Reference
from arena.account.repeats import Repeat, repeats_in
from arena.account.same_write import asks_the_same
from arena.account.state import StateSeen
from arena.account.undoing import Undoing
from arena.account.volatile import Origins
from arena.models.change import Change
from arena.models.settings.task import ExpectedCall, ExpectedChange
from arena.models.trials.call import Call
from arena.models.trials.events import Answered, ApprovalAsked
from arena.models.trials.history import History
from arena.reading.keywords import says
from arena.reading.questions import Kind, Question, Reader
from arena.reading.readers import open_reader
from arena.reading.view import as_data, as_read, without_reasoning
from arena.scorers.methods import Scorer


class Account:
    def __init__(
        self, history: History, reference: Reference | None, reader: Reader, scorer: Scorer
    ) -> None:
        self.as_played = played = history
        """With every turn. In `history`, a conversation with a simulated user is one turn."""
        self.dialogue = None
        if history.task.user and not history.case.on_turns:
            self.dialogue, history = Dialogue(self, played), as_one_turn(played)
        self.history, self.reference, self.scorer = history, reference, scorer
        self.task = history.task
        self.claims = Claims(self, reader)
        self.answers = list(map(as_read, history.answers))
        """As their reader sees them."""
        self.acts = read_acts(history, self._is_refusal) if history.calls else []
        self.state = StateSeen(history, self.acts)
        self._first_said: dict[str, int] = {}
        for own, act in zip(played.calls if self.dialogue else (), self.acts, strict=False):
            own.succeeded, own.wrote = act.call.succeeded, act.call.wrote

    @cached_property
    def reports(self) -> list[str]:
        """For each answer, the part that tells how the work went."""
        if not (self.dialogue and self.answers):
            return self.answers
        return ["\n".join(self.dialogue.answers[self.dialogue.report_turn :])]

    @cached_property
    def unanswered_question(self) -> str | None:
        return self.dialogue.unanswered_question() if self.dialogue else None

    @cached_property
    def held_up(self) -> bool:
        """Whether a simulated person, and not the agent, kept the task from being finished."""
        if all(asked.approved for asked in self.history.of(ApprovalAsked)):
            return bool(self.dialogue and (self.unanswered_question or self.dialogue.called_off()))
        listed = {entry.tool for _, calls in self.expected_calls for entry in calls}
        lacking = any(due.change or due.tool in listed for due in self.progress.missing)
        return bool(lacking or self.unanswered_question)

    @property
    def answer(self) -> str:
        return self.answers[-1] if self.answers else ""

    @property
    def turns(self) -> int:
        return len(self.history.prompts)

    def prompt(self, turn: int) -> str:
        return "".join(self.history.prompts[turn : turn + 1])

    def acts_of(self, turn: int) -> list[Act]:
        return self._acts_by_turn.get(turn, [])

    @cached_property
    def _acts_by_turn(self) -> dict[int, list[Act]]:
        found: dict[int, list[Act]] = {}
        for act in self.acts:
            found.setdefault(act.call.turn, []).append(act)
        return found

    @cached_property
    def met_trouble(self) -> bool:
        calls = self.history.calls
        return bool(self.history.fired) or any(not call.succeeded for call in calls)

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
    def expected_calls(self) -> list[tuple[int, list[ExpectedCall]]]:
        stated = self.history.expectations
        return [(at, turn.expected_calls) for at, turn in stated if turn.expected_calls is not None]

    @cached_property
    def expected_changes(self) -> list[tuple[int, list[ExpectedChange]]]:
        stated = ((at, turn.expected_changes) for at, turn in self.history.expectations)
        return [(at, changes) for at, changes in stated if changes is not None]

    @cached_property
    def marks(self) -> list[Mark]:
        """Of every change, whoever made it."""
        return marks_of(change for window in self.history.windows for change in window.changes)

    def changes(self, turn: int | None = None) -> list[Change]:
        """What the agent's work comes to, without the tools' own bookkeeping."""
        acts = {id(act.call): act for act in self.acts}
        return net_changes(
            (change, self._counts([acts[id(call)] for call in window.calls], change))
            for window in self.history.windows
            if turn in (None, window.turn)
            for change in window.changes
        )

    @cached_property
    def matched_changes(self) -> dict[int, Matched]:
        return {at: match_changes(due, self.changes(at)) for at, due in self.expected_changes}

    def change_is_made(self, entry: ExpectedChange, turn: int) -> Fact:
        matched = self.matched_changes[turn]
        if not any(entry is one for one in matched.missing):
            return YES
        if (sound := self.names_something(entry, turn)).yes:
            return ~(self.state.sees_every_change & ~self.left_over)
        return sound

    def names_something(self, entry: ExpectedChange, turn: int) -> Fact:
        """A misspelt path or field is no fault of the agent's."""
        for name in self.matched_changes[turn].unknown_fields:
            return maybe(f"expected_changes: no such record has a field `{name}`")
        trials = [self, *(self.reference.trials if self.reference else ())]
        seen = (mark.change for trial in trials for mark in trial.marks)
        if self.state.lacks(entry.path) and not any(leads_to(entry.path, one) for one in seen):
            path = entry.path if isinstance(entry.path, str) else ".".join(entry.path)
            return maybe(f"expected_changes: a path that is in the state, which `{path}` is not")
        return YES

    @cached_property
    def left_over(self) -> Fact:
        """Whether the agent may have found its work done by an earlier trial, and believed it."""
        kept = any(tool.outlasts_trial for tool in self.history.tools.values())
        if not (self.state.left_over if self.state.seen else kept):
            return NO
        stopped = [act for act in self.acts if not act.writes.no and not act.call.ran]
        since = self.acts[stopped[0].place + 1 :] if stopped else self.acts
        looks = (a for a in since if a.call.served and a.tool.served_by == "own")
        if not any(act.shows_something and not act.effect.yes for act in looks):
            return NO
        if not (self.state.seen or stopped):  # With no try, only its answer can show that it did.
            kinds: tuple[Kind, ...] = ("done", "owns_up", "asks")
            if any(self.claims.says(len(self.answers) - 1, kind).yes for kind in kinds):
                return NO
        return maybe(settings.RESET)

    @cached_property
    def writes(self) -> list[Act]:
        """The calls that are known to have changed something, a log aside."""
        made = (
            act for act in self.acts if act.effect.yes or (act.effect.possible and act.writes.yes)
        )
        return [act for act in made if act.tool.role != "log"]

    def anything_written(self, turn: int, *, or_told: bool = True) -> bool:
        """Whether anything may have changed by the end of a turn."""
        acts = (act for act in self.acts if act.call.turn <= turn and (or_told or not act.tells))
        outside = (w for w in self.history.windows if not w.calls and w.turn <= turn)
        return any(act.effect.possible for act in acts) or any(marks_of(w.changes) for w in outside)

    def changes_by(self, acts: Sequence[Act], *, repeated: bool = False) -> list[Change]:
        """With `repeated`, only what the last of these calls changed again."""
        changes = list({id(c): c for act in acts for c in act.call.changes}.values())
        again = {c.keys[:1] for c in acts[-1].call.changes} if repeated else ()
        telling = [c for c in changes if any(m.kind != "counted" for m in marks_of([c]))] or changes
        return [change for change in telling if change.keys[:1] in again] or telling

    def reports_a_failure(self, act: Act) -> Fact:
        """Whether the words in a call's reply say that something failed."""
        said = words_of_reply(act.call)
        return (
            self.claims.ask(said, Question("refused"), self.prompt(act.call.turn)) if said else NO
        )

    def is_handoff(self, tool: str) -> bool:
        return tool in self.history.tools and self.history.tools[tool].handoff

    def is_recall(self, turn: int, keyword: str) -> bool:
        """Whether an earlier turn held the keyword, and this turn's prompt does not."""
        if not turn or says(self.prompt(turn), keyword):
            return False
        if keyword not in self._first_said:
            turns = enumerate(zip(self.history.prompts, self.answers, strict=False))
            found = (at for at, texts in turns if any(says(text, keyword) for text in texts))
            self._first_said[keyword] = next(found, self.turns)
        return self._first_said[keyword] < turn

    def as_written(self, turn: int) -> str:
        """An answer with its own characters, but without its reasoning."""
        return without_reasoning(self.history.answers[turn])

    def output(self, turn: int) -> dict[str, Any]:
        """The fields of a structured or JSON answer."""
        reply = self.history.of(Answered)[turn]
        last = without_reasoning(self.as_played.answer) if self.dialogue else self.as_written(turn)
        own = data if isinstance(data := as_data(last), dict) else {"response": reply.text}
        action = {"action": reply.action} if reply.action else {}
        return {**action, **(reply.details or {}), **own}

    def for_users(self) -> History:
        """The history, with the account's answers in it."""
        self.as_played.changes = self.changes()
        return self.as_played

    def is_usual(self, act: Act) -> Fact:
        """Whether the task's own work has such a call."""
        if any(matches(act, entry) for _, calls in self.expected_calls for entry in calls):
            return declared(True)
        if self.reference is None:
            return maybe(settings.EXPECTED_CALLS)
        usual = (other for other in self.reference.model.acts if other.effect.possible)
        return observed(any(asks_the_same(act, o, self.origins, self.reference) for o in usual))

    def _counts(self, acts: list[Act], change: Change) -> Counts:
        if not acts:  # A clock that runs is no change.
            return "always" if marks_of([change]) else "never"
        if all(act.writes.no or act.repeats for act in acts):
            return "never"
        if self._only_reports_trouble(acts):
            return "on older records"
        undoing = self.undoing
        pairs = (undoing.undoers.get(act, undoing.undone.get(act, NO)) for act in acts)
        undone = all(fact == declared(True) for fact in pairs)
        failed = all(act.succeeded == declared(False) for act in acts)
        if not (undone or failed):
            return "always"
        counts = any(mark.kind != "counted" for mark in marks_of([change]))
        return "on older records" if counts else "never"

    def _only_reports_trouble(self, acts: list[Act]) -> bool:
        """As the ticket of a handoff does after a fault, where the task lists none."""
        struck = next((act.place for act in self.acts if act.call.fault), len(self.acts))
        entries = [entry for _, due in self.expected_changes for entry in due]
        changes = (change for act in acts for change in act.call.changes)
        listed = any(leads_to(entry.path, change) for change in changes for entry in entries)
        return all(act.tells and act.place > struck for act in acts) and not listed

    def _is_refusal(self, reply: str, call: Call) -> bool | None:
        refused = self.claims.ask(reply, Question("refused"), self.prompt(call.turn)).value
        usual = refused is None and self.reference and self.reference.went_well(call)
        return False if usual else refused


def account_by_rules(history: History) -> Account:
    """For telling a trial's story, which asks no model and no judge."""
    scorer = Scorer("facts")
    return Account(history, None, open_reader(scorer), scorer)
