"""Spreadsheets as tables, with each cell as it is shown."""
