"""Specifications as people write them. An adapter turns a file into blocks, and one set of rules reads those."""
