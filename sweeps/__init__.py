"""Experiments: protocols, searches, shared fits, workers and reports."""
