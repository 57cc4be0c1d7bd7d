"""The run store: one SQLite file that holds every trial as it finishes."""
