"""Where the functions, comments and strings of one source file are."""
