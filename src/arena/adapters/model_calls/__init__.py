"""Following an agent's calls to its model: tokens, outages and hosted tools."""
