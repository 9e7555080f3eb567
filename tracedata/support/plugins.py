"""The user's own code, named as `module:object`. The module is installed, or lies in the working folder."""

import ast
import hashlib
import re
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import invalidate_caches
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from tracedata.support.errors import UserError
from tracedata.support.storage import digest

_REFERENCE = re.compile(r"[^\W\d]\w*(\.\w+)*:\w+(\.\w+)*")
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}

# By module name: the spec that it was imported with, which a reload replaces, and the hash of its source then.
_digests_at_import: dict[str, tuple[object, str]] = {}


def is_reference(name: str) -> bool:
    return bool(_REFERENCE.fullmatch(name))


def load_object(reference: str) -> Any:
    try:
        with _searching_working_folder():
            found = resolve_name(reference)
    except (ImportError, AttributeError, SyntaxError) as error:
        raise _not_found(reference, error) from None
    with suppress(UserError):  # a module need not have a file
        source_digest(reference)
    return found


def source_digest(reference: str) -> str:
    """A hash of the module's source, and of the user's other modules that it imports. The module is not run.

    Once it is imported, the hash stays. An edit during a sweep must not file the old code's results under the new hash.
    """
    name = reference.partition(":")[0]
    if name not in sys.modules:
        return _digest_of_files(name, reference)
    spec = sys.modules[name].__spec__
    if name not in _digests_at_import or _digests_at_import[name][0] is not spec:
        _digests_at_import[name] = spec, _digest_of_files(name, reference)
    return _digests_at_import[name][1]


def _digest_of_files(name: str, reference: str) -> str:
    try:
        with _searching_working_folder():
            spec = None if name in sys.modules else find_spec(name)
        file = spec.origin if spec else getattr(sys.modules.get(name), "__file__", None)
        if not file or not (path := Path(file)).is_file():
            raise ImportError(f"there is no file for the module '{name}'")
        root = path.parents[name.count(".") + (path.stem == "__init__")]
        is_library = root.name in _LIBRARY_FOLDERS or path.is_relative_to(sysconfig.get_path("stdlib"))
        files = {path} if is_library else _with_imported(path, root)
    except (ImportError, SyntaxError) as error:
        raise _not_found(reference, error) from None
    return digest(sorted(hashlib.sha256(file.read_bytes()).hexdigest() for file in files))


def _with_imported(start: Path, root: Path) -> set[Path]:
    found, waiting = set[Path](), [start]
    while waiting:
        if (path := waiting.pop()) not in found and path.is_file():
            found.add(path)
            for module in _imported(path, root):
                waiting += [module.with_suffix(".py"), module / "__init__.py"]
    return found


def _imported(path: Path, root: Path) -> Iterator[Path]:
    """Where each imported name would lie, if it is a module of the user's."""
    for node in ast.walk(ast.parse(path.read_bytes(), path)):
        if isinstance(node, ast.Import):
            yield from (root.joinpath(*alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = (path.parents[node.level - 1] if node.level else root).joinpath(*(node.module or "").split("."))
            yield from (package, *(package / alias.name for alias in node.names))


@contextmanager
def _searching_working_folder() -> Iterator[None]:
    sys.path.append(folder := str(Path.cwd()))  # last, so that no file there hides a library
    invalidate_caches()
    try:
        yield
    finally:
        del sys.path[len(sys.path) - 1 - sys.path[::-1].index(folder)]


def _not_found(reference: str, error: Exception) -> UserError:
    return UserError(f"Cannot load {reference}: {error}. Install its module, or put it in the working folder.")
