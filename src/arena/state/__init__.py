"""Reading a backend's state, and finding the difference between two snapshots of it."""
