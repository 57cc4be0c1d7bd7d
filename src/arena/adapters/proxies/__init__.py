"""The proxies, which watch an agent at its boundaries: the model API, MCP and HTTP services."""
