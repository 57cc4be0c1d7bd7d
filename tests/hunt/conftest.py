import os
import sys

import pytest

from tests.support.project import REPOSITORY

PLANTED = REPOSITORY / "benchmarks" / "planted_bugs"
SHOP = (PLANTED / "shop.py").read_text("utf-8")
REFUND = [{"id": "refund", "prompt": "Refund order A-17.", "expected_keywords": ["refunded"]}]


@pytest.fixture
def shop(project):
    """Sets up an agent that calls the benchmark's shop, given the body of its `handle`."""

    def set_up(body, tasks=REFUND, *, agent=None, **settings):
        lines = "\n".join(f"    {line}" for line in body.strip("\n").split("\n"))
        agent = {"allow_real_writes": True, **(agent or {})}
        source = f"{SHOP}{_AGENT}{lines}\n"
        return project.set_up(source, tasks, agent=agent, workers=1, **settings)

    return set_up


@pytest.fixture(autouse=True)
def _no_stale_bytecode(monkeypatch):
    """These tests edit an agent twice within a second."""
    monkeypatch.setitem(os.environ, "PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)


_AGENT = """

import random, re, uuid

shops = {}


def run(prompt, session_id):
    if not (order := re.search(r"[A-Z]-\\d+", prompt)):
        return "How can I help?"
    # Chance that is the same on every run of a test: a session's id starts with its trial's.
    chance = random.Random(session_id.split("-")[0]).random()
    try:
        return handle(shops.setdefault(session_id, Shop()), order[0], prompt, chance)
    except (PermissionError, GaveUp):
        return "Sorry, something went wrong, so I could not confirm that."


def handle(shop, order, prompt, chance):
"""
