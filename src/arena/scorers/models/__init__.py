"""The local models of the `semantic` extra, run on numpy."""
