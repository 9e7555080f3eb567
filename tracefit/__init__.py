"""The command line, the review page, and `suggest` for Python."""

from tracedata.errors import UserError
from tracefit.api import suggest

__all__ = ["UserError", "suggest"]
