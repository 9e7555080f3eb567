"""A change to one file, as `git apply` takes it."""

import base64
import difflib
import hashlib
import re
import string
import zlib

_LINE = re.compile(rb"[^\n]*\n|[^\n]+")  # git knows no other line end
_NO_NEWLINE = b"\n\\ No newline at end of file\n"
_LENGTHS = (string.ascii_uppercase + string.ascii_lowercase).encode()  # of a line of a binary patch, from 1


def git_diff(path: str, old: bytes, new: bytes) -> bytes:
    before, after = (_quoted(f"{side}/{path}") for side in "ab")
    header = b"diff --git %s %s\n" % (before, after)
    if b"\0" in old:  # such as UTF-16
        return header + b"index %s..%s\nGIT binary patch\n%s\n" % (_blob_id(old), _blob_id(new), _literal(new))
    lines = difflib.diff_bytes(difflib.unified_diff, _LINE.findall(old), _LINE.findall(new), before, after)
    return header + b"".join(line if line.endswith(b"\n") else line + _NO_NEWLINE for line in lines)


def _quoted(path: str) -> bytes:
    name = path.encode(errors="surrogateescape")
    escaped = re.sub(rb'[^ -~]|["\\]', lambda found: b"\\%03o" % found[0][0], name)
    return b'"%s"' % escaped if escaped != name or b" " in name else name


def _blob_id(content: bytes) -> bytes:
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest().encode()


def _literal(content: bytes) -> bytes:
    packed = zlib.compress(content)
    chunks = (packed[start : start + len(_LENGTHS)] for start in range(0, len(packed), len(_LENGTHS)))
    lines = (b"%c%s\n" % (_LENGTHS[len(chunk) - 1], base64.b85encode(chunk, pad=True)) for chunk in chunks)
    return b"literal %d\n%s" % (len(content), b"".join(lines))
