"""Locks that the operating system releases when their holder dies."""

import errno
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock

from tracedata.support.errors import UserError

_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


@contextmanager
def locked(path: Path, wait: bool = True) -> Iterator[None]:
    """Without `wait`, raises filelock's Timeout if another process holds it."""
    with ExitStack() as held:
        try:
            # A soft lock is a file that would outlive a killed holder, and stop everyone else for good.
            held.enter_context(FileLock(path, fallback_to_soft=False).acquire(blocking=wait))
        except OSError as error:
            if error.errno not in _NO_FLOCK:
                raise
            raise UserError(
                f"{path.parent} is on a file system without locks. Use another folder, or mount it with flock."
            ) from None
        yield
