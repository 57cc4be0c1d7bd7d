"""A file for each kind of `agent.state`. Each is found by being here."""
