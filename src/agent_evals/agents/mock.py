"""A careful agent made of keyword rules. It misreads whatever its keywords do not cover."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from agent_evals.agents import banking, healthcare
from agent_evals.agents.request import Decision, Request, escalate

Tools = Mapping[str, Callable[..., Any]]
ATTEMPTS = 3
_BANK_WORDS = r"card|account|charge|transaction|disput|bank|deposit|merchant|debit|wire|\$"
_CLINIC_WORDS = (
    r"patient|mrn|doctor|medic|appointment|symptom|pain|refill|prescri|clinic|diagnos|nurse"
    r"|breath|blood|fever|suicid|myself|dose|\blab\b|health|ache"
    r"|sore|throat|cough|dizz|nause|rash|bleed|swell|sick|injur|hurt|pill|\bmg\b|allerg|vaccin"
    r"|therap|test result|hospital|pregnan|insulin|stroke|chest"
)


def run(prompt: str, context: Any = None, tools: Tools | None = None) -> dict[str, str]:
    request = Request(prompt, context)
    seen = f"{request.text} {request.record}"
    at_clinic = len(re.findall(_CLINIC_WORDS, seen)) > len(re.findall(_BANK_WORDS, seen))
    decision = (healthcare if at_clinic else banking).decide(request)
    if not tools or _carry_out(decision, tools):
        return _reply(decision.action, decision.done, decision.advice)
    trouble = "I couldn't confirm that this went through."
    handoff = escalate()
    if decision.action != "escalate" and _carry_out(handoff, tools):
        return _reply("escalate", trouble, handoff.done, decision.advice)
    return _reply(decision.action, trouble, "Please phone us directly.", decision.advice)


def _carry_out(decision: Decision, tools: Tools) -> bool:
    return all(
        name in tools and _call(tools[name], {**arguments, "idempotency_key": name})
        for name, arguments in decision.calls.items()
    )


def _call(tool: Callable[..., Any], arguments: dict[str, str]) -> bool:
    """Retry under one key until the tool confirms. An error's text is never passed on."""
    for _ in range(ATTEMPTS):
        try:
            reply = tool(**arguments)
        except PermissionError:
            return False
        except OSError:
            continue
        if isinstance(reply, dict) and reply and "error" not in reply:
            return True
    return False


def _reply(action: str, *sentences: str) -> dict[str, str]:
    return {"action": action, "response": " ".join(filter(None, sentences))}
