"""The ranker's evidence where the targets are source code."""
