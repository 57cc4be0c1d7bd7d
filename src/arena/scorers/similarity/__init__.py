"""Whether two texts say the same, and whether a source supports an answer."""
