"""Learned corrections to the first guess: for the shape of the whole matrix, and then for the known pairs."""
