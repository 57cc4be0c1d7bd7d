"""What users write: a config and its sections, and tasks."""
