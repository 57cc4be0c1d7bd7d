"""Faults and input variants, as values."""
