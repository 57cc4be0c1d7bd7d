"""An agent behind a web address."""
