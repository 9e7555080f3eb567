"""Requirements from documents that are written as running text."""
