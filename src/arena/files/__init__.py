"""The one way in for every file that users bring."""
