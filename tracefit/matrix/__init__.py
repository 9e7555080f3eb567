"""Inspecting, saving, checking and exporting a trace matrix."""
