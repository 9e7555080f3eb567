"""From a project's files to its levels and the links between them."""
