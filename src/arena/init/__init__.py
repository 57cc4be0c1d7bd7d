"""`arena init`: looking at an agent, and writing a config and a suite for it."""
