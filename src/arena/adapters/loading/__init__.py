"""Importing an agent's framework, and finding the objects that the agent is made of."""
