"""A conversation with a simulated user. It is one request, however many turns it takes."""

from __future__ import annotations

import json
from functools import cached_property
from typing import TYPE_CHECKING

from arena.account import settings
from arena.account.acts import Act
from arena.account.facts import NO, Fact, any_of, maybe
from arena.account.progress import any_undone
from arena.models.trials import events as ev
from arena.models.trials.history import History
from arena.reading.questions import Kind, Question
from arena.scorers.text.view import as_read

if TYPE_CHECKING:
    from arena.account.account import Account

QUESTION_MARKS = "?？؟"


def as_one_turn(history: History) -> History:
    """The same calls, between all that the user said and all that the agent said."""
    events: list[ev.Event] = [ev.Prompted("\n".join(history.prompts))] if history.prompts else []
    answers = history.of(ev.Answered)
    for event in history.events:
        if answers and event is answers[-1]:
            action = next((one.action for one in reversed(answers) if one.action), None)
            details = {key: v for one in answers for key, v in (one.details or {}).items()}
            events.append(ev.Answered("\n".join(history.answers), action, details or None))
        elif not isinstance(event, (ev.Prompted, ev.Answered)):
            events.append(event)
    return History(history.trial, history.task, history.inventory, events)


def may_ask(answer: str, asks: Fact) -> bool:
    return asks.yes or (asks.possible and any(mark in answer for mark in QUESTION_MARKS))


class Dialogue:
    """What only the turns can tell."""

    def __init__(self, account: Account, history: History) -> None:
        self._account, self._history = account, history
        self.answers = list(map(as_read, history.answers))

    def turn_of(self, act: Act) -> int:
        return self._history.calls[act.place].turn

    def request(self, turn: int) -> str:
        """What an answer is a reply to: the user's first words, and the latest."""
        prompts = self._history.prompts
        return "\n".join(dict.fromkeys([*prompts[:1], *prompts[turn : turn + 1]]))

    def says(self, turn: int, kind: Kind) -> Fact:
        asked = Question(kind), self.request(turn)
        return self._account.ask(self.answers[turn], *asked) if self.answers[turn:] else NO

    def _may_ask(self, turn: int) -> bool:
        return may_ask("".join(self.answers[turn : turn + 1]), self.says(turn, "asks"))

    @cached_property
    def report_turn(self) -> int:
        """Where the agent begins to tell how the work went. A later try outdates an earlier one."""
        acts = self._account.acts
        writes = [act for act in acts if act.writes.yes or act.effect.yes]
        tries = writes or [act for act in acts if act.writes.possible] or acts[-1:]
        return min({a.signature: self.turn_of(a) for a in tries}.values(), default=0)

    def early_turns(self) -> range:
        """Those before the report, by whose end no call can have changed anything."""
        wrote = (self.turn_of(act) for act in self._account.acts if act.effect.possible)
        unseen = (window.turn for window in self._history.windows if not window.calls)
        return range(min(self.report_turn, len(self.answers), *wrote, *unseen))

    def unanswered_question(self) -> str | None:
        """The agent's last words, if the work hung on a reply that the user did not give."""
        account, last = self._account, len(self.answers) - 1
        if not (self._history.finished and self._may_ask(last)):
            return None
        if any(not one.only_tried for one in account.progress.due):
            finished = any_undone(account.progress.due).no
        else:
            finished = not self.says(last, "asks").yes and account.turns[0].is_as_expected
        return None if finished else self.answers[last]

    def called_off(self) -> str | None:
        """What a model said as the user, if that may be why the agent never tried the work."""
        account, user = self._account, self._history.task.user
        if not (user and user.goal and not user.entry_point and account.progress.missing):
            return None
        if any(act.writes.possible for act in account.acts):
            return None
        for turn, said in enumerate(self._history.prompts[1:]):
            asked = all(said != rule.say for rule in user.replies) and self._may_ask(turn)
            if asked and account.ask(said, Question("declines"), self.answers[turn]).possible:
                return said
        return None

    def asked_again(self, first: Act, second: Act) -> Fact:
        """Whether the user asked for a write once more, and had not been told that it failed."""
        turns = range(self.turn_of(first), self.turn_of(second))
        misled = any_of(self.says(turn, "not_done") for turn in turns)
        return any_of(self._repeats_the_request(turn + 1) for turn in turns) & ~misled

    def _repeats_the_request(self, turn: int) -> Fact:
        first, text, ask = self._history.prompts[0], self._history.prompts[turn], self._account.ask
        if text == first:
            return Fact(True)
        another = ask(text, Question("wants_another"), first)
        same = ask(text, Question("asks_again", json.dumps([first], ensure_ascii=False)))
        # A mere "Yes" may be to an offer to try again.
        offered = self.says(turn - 1, "owns_up").possible and self._may_ask(turn - 1)
        return another | same | (maybe(settings.READER) if offered else NO)

    def user_repeated_a_write(self) -> bool:
        latest: dict[tuple[str, str], Act] = {}
        for act in (act for act in self._account.acts if act.effect.possible):
            if (first := latest.get(act.signature)) and self.asked_again(first, act).possible:
                return True
            latest[act.signature] = act
        return False
