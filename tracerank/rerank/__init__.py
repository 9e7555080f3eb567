"""A second pass over another method's best candidates."""
