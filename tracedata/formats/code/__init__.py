"""Folders of source code: their functions and files, and the markers that link them to requirements."""
