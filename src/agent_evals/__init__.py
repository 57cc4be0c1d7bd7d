"""A scorecard for banking and healthcare agents. Run `python -m agent_evals run --help`."""
