"""Plays trials in worker processes: specs in, events out."""
