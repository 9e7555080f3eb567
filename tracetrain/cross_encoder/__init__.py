"""Classifiers that read a source and a target together."""
