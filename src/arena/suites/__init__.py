"""Task suites: the built-in ones, and the loader for the user's own."""
