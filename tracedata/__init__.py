"""Requirements and links, on disk and in memory."""
