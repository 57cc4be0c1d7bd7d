"""Requests to, and replies from, an agent outside the worker."""
