"""The `arena` command. Each command is imported only when it is used."""
