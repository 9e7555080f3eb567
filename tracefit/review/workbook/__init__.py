"""The review queue as a workbook, and its answers back in."""
