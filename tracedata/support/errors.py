"""What the user gets told: notes, and mistakes as one line with exit code 2."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# The libraries that the light install leaves out, by the names that they are imported under.
_NOT_IN_LIGHT = frozenset(
    {"accelerate", "datasets", "evaluate", "imblearn", "matplotlib", "optuna", "pandas", "peft", "pyarrow"}
    | {"sentence_transformers", "sklearn", "torch", "transformers"}
)


class UserError(Exception):
    """Something the user can put right. The message names the place and the remedy."""


def say(message: str) -> None:
    from tqdm import tqdm  # `tracefit --help` imports this module

    tqdm.write(message, file=sys.stderr)  # above any progress bar


def describe_os_error(error: OSError) -> str:
    place = f"{error.filename}: " if error.filename else ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"{place}the disk is full. Free some space and run the command again; finished work is kept."
    return f"{place}{error.strerror or error}."


@contextmanager
def explaining_light_install() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        if (library := str(error.name).partition(".")[0]) not in _NOT_IN_LIGHT:
            raise
        raise UserError(
            f"This needs {library}, which the light install leaves out. "
            "Install the whole: run `pip install .` in tracefit's folder, or give pip its git address."
        ) from None


@contextmanager
def exit_on_user_error() -> Iterator[None]:
    try:
        with explaining_light_install():
            yield
    except BrokenPipeError:
        raise  # as after `| head`, which Typer ends quietly
    except MemoryError:
        say("error: Out of memory. Close other programs, or split the project.")
        raise SystemExit(2) from None
    except (UserError, OSError) as error:
        message = describe_os_error(error) if isinstance(error, OSError) else str(error)
        say("error: " + " ".join(message.splitlines()))
        raise SystemExit(2) from None
