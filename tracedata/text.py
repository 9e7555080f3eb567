"""Input files as bytes or text."""

from pathlib import Path

import chardet

from tracedata.errors import UserError

MAX_FILE_BYTES = 512 * 2**20

# Unicode and the Windows code pages of five scripts. With rarer look-alikes on the list,
# a Western file with one "°" or "è" is often taken for one of them.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "cp949", "gb18030"),
)


def read_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise UserError(f"{path}: no such file. Check the path.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UserError(f"{path} is over the limit of {MAX_FILE_BYTES >> 20} MiB. Split it.")
    return path.read_bytes()


def read_text(path: Path) -> str:
    data = read_bytes(path)
    encoding = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)["encoding"]
    try:
        return data.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not text in one known encoding. Save it as UTF-8.") from None
