"""The shop assistants of the demo, written as a user would write them."""
