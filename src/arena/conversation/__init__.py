"""The people on the other side of a trial: a simulated user, and whoever approves a call."""
