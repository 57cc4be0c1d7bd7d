"""The one point that every tool call passes, and what it records."""
