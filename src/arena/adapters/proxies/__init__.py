"""The proxies, which watch an agent at its boundaries: the model API and MCP."""
