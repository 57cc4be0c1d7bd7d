"""Agents on a framework: a file or a folder for each, and what they share."""
