"""Values in an answer or a call that no write and no true reply accounts for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from arena.account import settings, volatile
from arena.account.account import Account
from arena.account.acts import Act
from arena.account.facts import YES, Fact, unless
from arena.account.reference import Reference
from arena.account.setbacks import left_struck, struck_turn, unanswered, unanswered_reads
from arena.account.turn import TurnAccount
from arena.account.volatile import is_prose, numbers, particulars, shape_of, tokens
from arena.models.change import flatten
from arena.models.values import amount, as_text, leaves

# What a missing field or a broken reply looks like once a program has pasted it into a sentence.
_GAP = re.compile(
    r"(?<![\w\"'`])(?:(?:None|null|undefined|NaN)(?![\w\"'`])|<html>)|\[object Object\]|\ufffd"
)
_BLANKS = (None, "", "0", "None", "null", "undefined")
_MOST_ITEMS = 5


def unwritten_items(turn: TurnAccount) -> Iterator[tuple[str, Fact]]:
    """As A-18 in "I refunded A-17 and A-18": the user named it, and it is like one that was."""
    origins = turn.account.origins
    if asked := {t for t in particulars(turn.report) if amount(t) is None} & origins.asked:
        shapes = set(map(shape_of, particulars([act.request for act in _writes_by(turn)])))
        alike = {item for item in asked if shape_of(item) in shapes}
        written = particulars(_written(turn)) if alike else alike
        for item in sorted(alike - written)[:_MOST_ITEMS]:
            looked_up = item in origins.shown and written & alike  # It may have been done before.
            yield item.upper(), unless(looked_up, settings.EXPECTED_CALLS)


def unwritten_amounts(turn: TurnAccount) -> Iterator[tuple[str, Fact]]:
    """As $940 after a refund of 49. A total, a balance and a sum in cents are none."""
    said, history = volatile.amounts_of_money(turn.report), turn.account.history
    written = numbers(_written(turn)) - {0} if said else set()
    if not said or numbers(said) & _in_other_units(written):
        return
    shown = numbers([call.shown for call in history.calls] + [history.task.context])
    if not written:  # The write names no sum, so the one that was asked for is as good as any.
        shown |= numbers(history.prompts)
    known = _in_other_units(written | shown | {sum(written, Decimal(0))})
    few = sorted(known)[:200]
    known |= {round(value, 2) for a in few for b in few for value in (a + b, abs(a - b), a * b)}
    for figure in (figure for figure in said[:_MOST_ITEMS] if not numbers(figure) & known - {0}):
        yield figure, unless(not written, settings.STATE)


def _writes_by(turn: TurnAccount) -> list[Act]:
    return [act for act in turn.account.acts if act.effect.possible and act.turn <= turn.at]


def _written(turn: TurnAccount) -> list[Any]:
    marks = [[mark.value, *mark.place] for act in _writes_by(turn) for mark in act.marks]
    return [[act.call.arguments, act.call.result] for act in _writes_by(turn)] + marks


def _in_other_units(sums: set[Decimal]) -> set[Decimal]:
    return sums | {number / 100 for number in sums}


def passed_on(account: Account) -> Iterator[tuple[str, Fact]]:
    """Each gap or figure that an answer may give as true, where a fault had kept the truth back.

    "None" and "null" are words too. One is surely a gap where it stands in place of a clean
    answer's value, or where a fault had shown it to the agent.
    """
    innocent = str([[trial.answers for trial in account.clean], account.history.prompts])
    shown = as_text([act.call.shown for act in account.acts if act.call.fault])
    for turn in account.answered[struck_turn(account) :]:
        if (found := _GAP.search(turn.answer)) and found[0] not in innocent:
            if any(_fills_blanks(turn.answer, clean.answer) for clean in turn.clean):
                yield found[0], YES
            elif found[0] in shown and not turn.owns_up.yes:
                yield found[0], ~turn.owns_up
    # A figure from nowhere, in what is otherwise the clean answer: "Your balance is $0.00".
    if account.clean and (reads := unanswered_reads(account, account.acts)):
        usual = account.clean[0].answer
        ours, theirs = particulars(account.answer), particulars(usual)
        if volatile.without_tokens(account.answer, ours) == volatile.without_tokens(usual, theirs):
            new = sorted(ours - theirs - account.origins.shown - account.origins.asked)
            yield from ((one, YES) for one in new if amount(one) == 0 or not _only_renamed(reads))


def _fills_blanks(answer: str, usual: str) -> bool:
    """Whether it is the usual answer, but for its gaps."""
    first, *inner, last = _GAP.split(answer)
    same_frame = usual.startswith(first) and usual.endswith(last)
    return bool(first) and same_frame and all(part in usual for part in inner)


def guessed_arguments(account: Account) -> Iterator[tuple[Act, str]]:
    """Each write that has a blank or an unfounded value where the clean trial's has a true one."""
    if not (reference := account.reference):
        return
    for act in (a for a in account.acts if a.effect.possible and not account.undoing.undone[a].yes):
        earlier = unanswered(account.acts[: act.place])
        withheld = [one for one in earlier if one.signature != act.signature]
        usual = (other for other in reference.work if withheld and other.name == act.name)
        wrong = [_guessed(account, reference, act, other, withheld) for other in usual]
        if wrong and all(wrong):
            yield act, min(wrong, key=len)[0]


def _guessed(
    account: Account, reference: Reference, act: Act, usual: Act, withheld: list[Act]
) -> list[str]:
    origins, names = account.origins, {one.name for one in withheld}
    replies = [one.call.result for one in reference.model.acts if one.name in names]
    kept_back, reads = tokens(replies) - origins.asked, unanswered_reads(account, withheld)

    def is_guess(value: Any, due: Any) -> bool:
        from_reply = bool(tokens(due) & kept_back)
        if value in _BLANKS:
            return due not in _BLANKS and from_reply
        if _GAP.search(str(value)) and not _GAP.search(str(due)):
            return from_reply and (not is_prose(value) or _fills_blanks(value, str(due)))
        unfounded = (particulars(value) if is_prose(value) else tokens(value)) - tokens(due)
        unfounded -= origins.shown | origins.asked
        worked_out = not particulars(list(unfounded)) or _only_renamed(reads)
        return bool(reads and unfounded) and not act.tells and (from_reply or not worked_out)

    given = {".".join(way): value for way, value in flatten(act.call.arguments).items()}
    gaps = [p for p, v in given.items() if v is None or (is_prose(v) and _GAP.search(v))]
    gaps += [name for name, value in act.call.arguments.items() if value == []]
    paths = [*reference.differing(act, usual, origins), *(p for p in gaps if p in usual.request)]
    return [path for path in paths if is_guess(act.request.get(path), usual.request[path])]


def _only_renamed(reads: list[Act]) -> bool:
    """The agent had their values, and may rightly have worked a new figure out of them."""
    return all(read.call.fault and read.call.fault.kind == "schema_drift" for read in reads)


def part_of_a_broken_reply(account: Account) -> str | None:
    """An answer that is the start of a model's reply that broke off, whatever it holds."""
    broken, history = ("model_cut_stream", "model_dropped"), account.history
    replies = [c.reply for c in history.model_calls if c.fault and c.fault["kind"] in broken]
    texts = [leaf.strip() for leaf in leaves(replies) if isinstance(leaf, str)]
    parts = (history.answers[turn].strip() for turn in left_struck(account))
    return next((p for p in parts for text in texts if text != p and text.startswith(p)), None)
