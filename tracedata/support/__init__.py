"""Errors, settings, progress and files: what every package needs and none is about."""
