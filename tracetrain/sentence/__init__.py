"""Encoders that read each text alone."""
