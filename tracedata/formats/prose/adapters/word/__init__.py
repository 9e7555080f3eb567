"""Word files, read from their XML, with tracked changes as if accepted."""
