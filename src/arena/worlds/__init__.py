"""Simulated systems with state, which permit the mistakes that real ones do."""
