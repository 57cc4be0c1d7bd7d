"""Conversations recorded elsewhere, read and scored as a run."""
