"""Reviewing suggestions, on a local page or through a workbook."""
