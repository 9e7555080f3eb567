"""Accepted links as markers in the code, for `git apply`."""

from tracedata.formats.code.patch.writer import Patch, marker_patch

__all__ = ["Patch", "marker_patch"]
