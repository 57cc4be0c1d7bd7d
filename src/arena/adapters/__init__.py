"""One file for each kind of agent. Adapters run in the workers."""
