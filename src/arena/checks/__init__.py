"""Checks: pure functions from a history to a verdict."""
