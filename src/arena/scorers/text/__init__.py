"""Cutting text into sentences, words and exact values."""
