"""An agent that is a program."""
