"""The runtime's eval gate."""
