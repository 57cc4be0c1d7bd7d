"""`find_pii`, for `intercept/live.py`, which imports it from here."""

from arena.privacy.pii import find_pii as find_pii
