"""A method's worst false positives and misses, with their texts."""
