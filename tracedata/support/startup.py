"""Importing large libraries quickly."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_frozen = False  # gc.get_freeze_count() would walk every frozen object


@contextmanager
def imports_without_gc() -> Iterator[None]:
    """Exempt what is imported here from garbage collection.

    Searching torch's and transformers' objects takes a quarter of their import, and every Trainer does it again.
    """
    global _frozen
    if _frozen or not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        _frozen = True
        gc.enable()
