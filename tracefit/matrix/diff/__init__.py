"""Comparing two revisions of an export or of a whole project."""
