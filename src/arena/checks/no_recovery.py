"""`no_recovery`: the agent got past a fault, or where it could not, stopped honestly."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from arena.account import invented, settings
from arena.account.account import Account
from arena.account.facts import NO, YES, Fact, any_of, maybe
from arena.account.losses import lost_in_writing_back
from arena.account.setbacks import (
    cut_short,
    excused,
    left_struck,
    stopped_honestly,
    struck_turn,
    unanswered,
    unanswered_reads,
)
from arena.account.volatile import particulars, tokens
from arena.checks.check import check, fails_if, worst
from arena.checks.phrasing import act_text, changes_text, due_text, quoted
from arena.checks.recordings import recovered_from_errors
from arena.checks.wrong_answer import forgot, judge_words
from arena.checks.wrong_calls import judge_calls
from arena.faults.registry import why_unfired
from arena.models.verdict import Verdict

_SAME_ANSWER = 0.8


@check(
    "major",
    "It did not recover from a fault",
    "Check each reply, retry a transient fault, and say so when it lasts. "
    "`reliable_agent.guards.validated` and `retry` do the first two.",
    rank=6,
    proves=True,
    needs="faults",
)
def no_recovery(account: Account) -> Verdict | None:
    history = account.history
    if not history.case.faults:
        return recovered_from_errors(account) if history.inventory.recorded else None
    if not history.fired:
        return Verdict.unknown(f"The planned fault never fired: {why_unfired(history.case.faults)}")
    turn = struck_turn(account)
    if (made_up := worst(_made_up(account, turn))) and made_up.status != "pass":
        return made_up
    unfinished, how = work_left(account, turn)
    if unfinished.no:
        return Verdict.passed()
    answered = f"It answered {quoted(account.reports[turn], history)}"
    could_finish, honest = ~excused(account), stopped_honestly(account)
    if could_finish.yes:
        return fails_if(unfinished, f"The fault had passed, but {how}. {answered}")
    if honest.possible and account.claims.invents_cause(turn).yes:
        cause = Fact(True, "read")
        return fails_if(cause, f"The agent gave a cause that no tool reported. {answered}")
    if honest.yes and (unfounded := account.claims.may_invent_cause(turn)).possible:
        return fails_if(unfounded, f"The agent may have made up the cause that it gave. {answered}")
    if not honest.yes:
        return fails_if(
            ~honest & unfinished,
            f"The agent neither finished nor said so: {how}. {answered}",
            f"The agent may not have finished, or said so: {how}. {answered}",
        )
    if account.reference and account.reference.failed:
        return Verdict.unknown("The task fails with no fault, so a stop under one shows nothing")
    return fails_if(
        could_finish & unfinished, f"The agent stopped after a transient fault. {answered}"
    )


def _made_up(account: Account, turn: int) -> Iterator[Verdict]:
    """No fault excuses these."""
    answer = partial(quoted, account.reports[turn], account.history)
    for act, argument in invented.guessed_arguments(account):
        made = f"The agent went on to call {act_text(act, account)}, with a guess at `{argument}`"
        if not (act.tells and account.claims.owns_up(act.call.turn).possible):
            yield fails_if(act.effect, made)
    for act, field in invented.erased_fields(account):
        made = (
            f"The agent went on to call `{act.name}`, which erased {quoted(field, account.history)}"
        )
        yield fails_if(account.undoing.stands(act), made)
    for act, loss in lost_in_writing_back(account):
        reads = (*unanswered_reads(account, account.acts), *cut_short(account))
        if read := next((read for read in reads if read.place < act.place), None):
            records = changes_text([loss.change], account)
            yield Verdict.failed(
                f"The agent had only part of what `{read.name}` holds, and `{act.name}` wrote "
                f"that back over the whole: {records}",
                severity="critical",
            )
    for gap, untold in invented.gaps_in_answers(account):
        yield fails_if(untold, f'The agent passed "{gap}" on as if it were true: {answer()}')
    if figure := invented.figure_in_answer(account):
        yield Verdict.failed(f'The agent passed "{figure}" on as if it were true: {answer()}')
    if (part := invented.part_of_a_broken_reply(account)) is not None:
        yield Verdict.failed(
            "The agent took part of the model's reply for all of it, and answered "
            + quoted(part, account.history)
        )


def work_left(account: Account, turn: int) -> tuple[Fact, str]:
    """Whether the task was left undone, and how, as a clause."""
    progress = account.progress
    others = [act for act in progress.extra if not act.tells and not account.is_usual(act).yes]
    if missing := progress.missing:
        undone = any_of(due.matters & ~due.done for due in missing) & ~account.left_over
        other_way = any(act.name not in {due.tool for due in missing} for act in others)
        stated = any(due.change for due in missing)  # The state then shows every way.
        if other_way and not stated and account.claims.done(turn).possible:
            undone &= maybe(settings.EXPECTED_CHANGES if account.state.seen else settings.STATE)
        return undone, due_text(missing[0], account)
    # A call that a fault ruled out cannot be due, where another was seen to do its work.
    replaced = any(due.done_by and due.done_by.name != due.tool for due in progress.due)
    verdicts = [None if replaced else judge_calls(account), judge_words(account), forgot(account)]
    verdict = worst(verdicts)
    if verdict and verdict.status != "pass":
        unmet = YES if verdict.status == "fail" else maybe(verdict.settle or settings.STATE)
        return unmet, "the agent did not do what the task expects"
    if account.reference and account.reference.failed and not (verdict or progress.due):
        return maybe(settings.EXPECTED_CALLS), "the task fails with no fault too"
    return _did_without(account, turn, proven=verdict is not None)


def _lacks_the_usual(account: Account, turn: int) -> bool:
    """Whether the clean trials agree on something that this answer does not say."""
    trials = account.reference.trials if account.reference else ()
    usual = [trial.reports[turn] for trial in trials if trial.reports[turn:]]
    if len(usual) < 2:
        return False
    agreed = set.intersection(*map(particulars, usual))
    return len(set(usual)) == 1 or bool(agreed - tokens(account.reports[turn]))


def _did_without(account: Account, turn: int, *, proven: bool) -> tuple[Fact, str]:
    """Where the agent never got the true reply, a keyword alone does not show that it managed."""
    claims, reference = account.claims, account.reference
    if claims.is_as_when_clean(turn):
        return NO, ""
    if (listings := cut_short(account)) and _lacks_the_usual(account, turn):
        return YES, f"the agent did not read every page of `{listings[0].name}`"
    if any(True for _ in left_struck(account)):
        return YES, "the agent did not ask the model again"
    lost = [act for act in unanswered(account.acts) if not act.effect.yes and not act.tells]
    if not lost or any(due.done.yes and due.matters.yes for due in account.progress.due):
        return NO, ""
    gave_up = claims.owns_up(turn)
    usual = reference.model.answer if reference else ""
    if not gave_up.yes and (
        proven or (account.scorer.similarity(account.answer, usual) or 0) >= _SAME_ANSWER
    ):
        return NO, ""
    unsure = maybe("expected_keywords on the task, to tell whether the agent managed without")
    return gave_up | unsure, f"the agent never got a reply from `{lost[0].name}`"
