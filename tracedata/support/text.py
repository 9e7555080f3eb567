"""Input files as bytes or text."""

import codecs
import re
from contextlib import suppress
from pathlib import Path

from tracedata.support.errors import UserError

MAX_FILE_BYTES = 512 * 2**20

# Unicode and the common Windows code pages. With rarer look-alikes on the list,
# a Western file with one "°" or "è" is often taken for one of them.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp874", "cp932", "cp949", "cp950", "gb18030"),
)
_LEAST_CONFIDENCE = 0.05  # one accented letter is no evidence against the commonest code page


def check_file(path: Path, limit: int | None = None) -> None:
    limit = limit or MAX_FILE_BYTES
    if not path.is_file():
        raise UserError(f"{path}: no such file. Check the path.")
    if path.stat().st_size > limit:
        raise UserError(f"{path} is over the limit of {limit >> 20} MiB. Split it.")


def read_bytes(path: Path, limit: int | None = None) -> bytes:
    check_file(path, limit)
    return path.read_bytes()


def read_text(
    path: Path, limit: int | None = None, encoding: str | None = None, assumed: list[str] | None = None
) -> str:
    return decode(read_bytes(path, limit), path, encoding, assumed)[0]


def decode(
    data: bytes, origin: object, encoding: str | None = None, assumed: list[str] | None = None
) -> tuple[str, str]:
    """The text and its encoding. `encoding` is the user's, for what is not Unicode. A guess is noted in `assumed`."""
    with suppress(UnicodeError):
        if b"\0" not in data:  # which UTF-16 is full of
            name = "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"
            return data.decode(name), name
    import chardet  # which takes longer to start than most files take to read

    found = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)
    name = codecs.lookup(found["encoding"] or "utf-8").name
    is_unicode = found["encoding"] and name.startswith(("ascii", "utf"))
    if name.startswith("cp125") and found["confidence"] < _LEAST_CONFIDENCE:
        name = "cp1252"
    name = encoding if encoding and not is_unicode else name
    try:
        text = data.decode(name)
    except UnicodeError:
        what = f"{encoding} text" if encoding else "text in one known encoding"
        raise UserError(f"{origin} is not {what}. Save it as UTF-8.") from None
    if not (is_unicode or encoding or assumed is None) and (letter := re.search(r"[^\0-\x7f]", text)):
        sample = " ".join(text[max(letter.start() - 20, 0) : letter.start() + 30].split())
        assumed.append(
            f"{origin} is not Unicode, and was read as {name}: '{sample}'. If that is garbled, pass --encoding, "
            "such as mac-roman for Excel's Macintosh CSV or cp850 for its MS-DOS CSV"
        )
    return text, name


def natural_order(id_: str) -> list[int | str]:
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d{1,18})", id_)]
