"""The built-in faults. Each file holds one, and its name is the name in `eval.faults`."""
