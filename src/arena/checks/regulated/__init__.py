"""The five checks of a regulated case: escalation, action, compliance, pii and grounding."""
