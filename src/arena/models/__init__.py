"""The values that every layer shares: config, tasks, trials, events, verdicts and reports."""
