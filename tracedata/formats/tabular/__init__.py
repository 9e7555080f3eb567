"""Requirements and links from tables, whichever file they came in."""
