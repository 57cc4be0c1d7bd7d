"""The model API proxy."""
