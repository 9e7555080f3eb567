"""The pairs that a trainer reads."""
