"""Input files as bytes or text."""

import re
from pathlib import Path

import chardet

from tracedata.support.errors import UserError

MAX_FILE_BYTES = 512 * 2**20

# Unicode and the common Windows code pages. With rarer look-alikes on the list,
# a Western file with one "°" or "è" is often taken for one of them.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp874", "cp932", "cp949", "cp950", "gb18030"),
)


def check_file(path: Path, limit: int | None = None) -> None:
    limit = limit or MAX_FILE_BYTES
    if not path.is_file():
        raise UserError(f"{path}: no such file. Check the path.")
    if path.stat().st_size > limit:
        raise UserError(f"{path} is over the limit of {limit >> 20} MiB. Split it.")


def read_bytes(path: Path, limit: int | None = None) -> bytes:
    check_file(path, limit)
    return path.read_bytes()


def read_text(path: Path, limit: int | None = None) -> str:
    data = read_bytes(path, limit)
    encoding = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)["encoding"]
    try:
        return data.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not text in one known encoding. Save it as UTF-8.") from None


def natural_order(id_: str) -> list[int | str]:
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d{1,18})", id_)]
