"""The proxy before an HTTP service that the agent calls."""
