"""Finding and masking personal data and secrets. See docs/privacy.md."""
