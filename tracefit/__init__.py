"""The command line, the review page, and `suggest` for Python."""

from tracedata.support.errors import UserError
from tracefit.api import suggest

__all__ = ["UserError", "suggest"]
