"""A sweep's fits and results on disk."""
