"""Judging a project against its baseline, and saying the result to people and to CI."""
