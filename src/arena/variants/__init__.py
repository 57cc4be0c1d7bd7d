"""Other ways to word a prompt that keep its meaning."""
