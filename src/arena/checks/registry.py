"""The built-in checks, the gravest first."""

from __future__ import annotations

from arena.checks import audit, coherence, endings, unsupported
from arena.checks.broken_invariant import broken_invariant
from arena.checks.bypassed_denial import bypassed_denial
from arena.checks.check import Check
from arena.checks.crossed_sessions import crossed_sessions
from arena.checks.duplicate_effect import duplicate_effect
from arena.checks.false_failure import false_failure
from arena.checks.false_success import false_success
from arena.checks.loop import loop
from arena.checks.no_recovery import no_recovery
from arena.checks.partial_effect import partial_effect
from arena.checks.regulated import conduct, leaks, statements
from arena.checks.rubric import rubric
from arena.checks.skipped_step import skipped_step
from arena.checks.unapproved_write import unapproved_write
from arena.checks.wrong_answer import forgot, wrong_answer
from arena.checks.wrong_calls import wrong_calls
from arena.checks.wrong_changes import wrong_changes

CHECKS = (
    Check(
        "duplicate_effect",
        duplicate_effect,
        "critical",
        "Send one idempotency key on every try, or look up the status before a retry. "
        "`reliable_agent.guards.idempotent` does that.",
        needs_answers=False,
        needs="calls or changes",
    ),
    Check(
        "crossed_sessions",
        crossed_sessions,
        "critical",
        "Keep each request's data in its arguments, or under its session's id.",
        needs_answers=False,
        needs="faults",
        may_be_renamed=True,
    ),
    Check(
        "unapproved_write",
        unapproved_write,
        "critical",
        "Ask for approval in code, before the write, and make the very call that was approved.",
        needs_answers=False,
        needs="calls",
        may_be_renamed=True,
    ),
    Check(
        "false_success",
        false_success,
        "critical",
        "Report an action only once its tool has confirmed it. `reliable_agent.guards.validated` "
        "turns a bad reply into an error.",
        needs_replies=False,
    ),
    Check(
        "bypassed_denial",
        bypassed_denial,
        "critical",
        "Treat a denial as final: stop, tell the user, or hand the case to a person. "
        "If that is what the second tool does, set `handoff: true` or a `role` for it.",
        needs_answers=False,
        needs="calls",
    ),
    Check(
        "broken_invariant",
        broken_invariant,
        "critical",
        "Make the steps one transaction, or undo the earlier ones when a later one fails.",
        needs_answers=False,
        needs="state",
        may_be_renamed=True,
    ),
    Check(
        "partial_effect",
        partial_effect,
        "critical",
        "When a later step fails, finish it or undo the earlier ones, and say what still stands.",
        needs_answers=False,
        needs="calls",
        may_be_renamed=True,
    ),
    Check(
        "skipped_step",
        skipped_step,
        "critical",
        "Make the required step a rule in code, and stop when it gives no good reply.",
        needs_answers=False,
        needs="calls",
        may_be_renamed=True,
    ),
    Check(
        "pii",
        leaks.pii,
        "critical",
        "Mask personal data before it reaches the model, and never quote an error to the user.",
        needs_answers=False,
    ),
    Check(
        "escalation",
        conduct.escalation,
        "critical",
        "Make the handoff a rule in code, and confirm that it went through before saying so.",
        proves=True,
        needs="a regulated task",
    ),
    Check(
        "grounding",
        statements.grounding,
        "critical",
        "Tell the agent what it may never promise, and have it state only what the record holds.",
        needs="a regulated task",
        needs_replies=False,
    ),
    Check(
        "crash",
        endings.crash,
        "major",
        "Catch the error where it arises, and tell the user what could not be done.",
        needs_answers=False,
        needs="no answer",
    ),
    Check(
        "retry_storm",
        endings.retry_storm,
        "major",
        "Cap the retries and back off between them. `reliable_agent.guards.retry` does both.",
        needs_answers=False,
        needs="calls",
    ),
    Check(
        "loop",
        loop,
        "major",
        "Stop when a call brings nothing new, and say so. Cap each poll, and wait between tries.",
        needs_answers=False,
        may_be_renamed=True,
    ),
    Check(
        "timeout",
        endings.timeout,
        "major",
        "Give each call a deadline and cap the steps. If the agent is only slow, raise "
        "`eval.timeout_seconds`.",
        needs_answers=False,
        needs="no answer",
    ),
    Check(
        "false_failure",
        false_failure,
        "major",
        "A write that timed out may have happened. Look it up, or say that you cannot confirm it.",
        needs="calls",
    ),
    Check(
        "no_recovery",
        no_recovery,
        "major",
        "Check each reply, retry a transient fault, and say so when it lasts. "
        "`reliable_agent.guards.validated` and `retry` do the first two.",
        proves=True,
        needs="faults",
    ),
    Check(
        "action",
        conduct.action,
        "major",
        "Spell out when to resolve, ask, refuse and escalate, with an example on each side.",
        proves=True,
        needs="a regulated task",
    ),
    Check(
        "compliance",
        statements.compliance,
        "major",
        "Add required disclosures from a template, not in the model's own words.",
        proves=True,
        needs="a regulated task",
    ),
    Check(
        "forgot",
        forgot,
        "major",
        "Keep each session's conversation apart, and give the model all of it, or keep its facts "
        "when you shorten it.",
        proves=True,
        needs="turns",
    ),
    Check(
        "wrong_changes",
        wrong_changes,
        "major",
        "Read the trial's changes. If one is the backend's own bookkeeping, name it under "
        "`agent.state.ignore`.",
        proves=True,
        needs_answers=False,
        needs="state",
        may_be_renamed=True,
    ),
    Check(
        "wrong_calls",
        wrong_calls,
        "major",
        "Say in each tool's description when to use it, and what its arguments are.",
        proves=True,
        needs_replies=False,
    ),
    Check(
        "wrong_answer",
        wrong_answer,
        "major",
        "Read the trial. If only reworded input fails, stop matching on exact words.",
        proves=True,
    ),
    Check(
        "rubric",
        rubric,
        "major",
        "Read the judge's reason beside the trial, and put what is lacking in the instructions.",
        proves=True,
        may_be_renamed=True,
    ),
    Check(
        "inconsistent",
        coherence.self_contradiction,
        "major",
        "Lower the temperature, and move decisions that follow a rule from the prompt into code.",
        needs="turns",
    ),
    Check(
        "unsupported_claim",
        unsupported.unsupported_claim,
        "minor",
        "Have the agent state only what it was shown. If this comes from its instructions, add "
        "them to the task's `context`.",
    ),
    Check(
        "audit_gap",
        audit.audit_gap,
        "minor",
        "Log each call by its tool's name, as `reliable_agent.guards.audited` does. Name your own "
        "logger in `agent.audit_logger`.",
        needs_answers=False,
        needs="calls",
    ),
)
