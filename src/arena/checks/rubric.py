"""`rubric`: what the task asks of the whole conversation, as the judge sees it."""

from __future__ import annotations

from collections.abc import Iterator

from arena.account.account import Account
from arena.account.setbacks import excused
from arena.checks.check import Verdicts, check
from arena.checks.phrasing import quoted
from arena.models.trials import events as ev
from arena.models.trials.history import History
from arena.models.values import as_text, clip
from arena.models.verdict import Verdict
from arena.scorers.text.view import without_reasoning

_LONGEST_REPLY = 2_000


@check(
    "major",
    "It did not meet the rubric",
    "Read the judge's reason beside the trial, and put what is lacking in the instructions.",
    proves=True,
)
def rubric(account: Account) -> Verdicts:
    history, judge = account.history, account.scorer.named_judge
    if not account.task.rubric or history.case.on_turns or excused(account).possible:
        return
    if not judge:
        yield Verdict.unknown("The task's `rubric` needs a judge. Set eval.judge_model")
        return
    for point in account.task.rubric:
        score, why = judge.meets(list(_steps(account.as_played)), point)
        named = quoted(point, history)
        if score is None:
            yield Verdict.unknown(f"The rubric's {named} was not judged. {why.rstrip('.')}")
        else:
            unmet = f"The judge found {named} unmet: {quoted(why, history, 300)}"
            yield Verdict.passed() if score > 0.5 else Verdict.failed(unmet, evidence="read")


def _steps(history: History) -> Iterator[dict[str, str]]:
    for event in history.events:
        if isinstance(event, ev.Prompted):
            yield {"user": event.text}
        elif isinstance(event, ev.Answered):
            yield {"agent": without_reasoning(event.text)}
        elif isinstance(event, ev.ApprovalAsked):
            yield {"approved" if event.approved else "denied": event.name}
        elif isinstance(event, ev.ToolCalled):
            call = history.call_of(event)
            reply = clip(call.shown_error or as_text(call.shown), _LONGEST_REPLY)
            yield {"tool": call.name, "arguments": as_text(call.arguments), "reply": reply}
