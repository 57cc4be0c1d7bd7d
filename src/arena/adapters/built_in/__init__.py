"""The agents that Arena builds from a config, and those on `reliable_agent`."""
