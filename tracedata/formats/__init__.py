"""One reader for each format. Each gives a `Document`, and none changes a file."""
