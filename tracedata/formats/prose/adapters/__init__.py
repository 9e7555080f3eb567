"""One adapter for each format. Each turns a file into blocks, and knows nothing of requirements."""
