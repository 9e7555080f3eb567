"""How two wordings differ, word by word."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

# A word or a single sign, with the white space after it. That is shown, but never counts as a difference.
_TOKEN = re.compile(r"(?:^\s+)?(?:\w+|\S)\s*")
_CONTEXT_LINES = 3


class Piece(NamedTuple):
    kind: Literal["same", "removed", "added"]
    text: str


def difference(before: str, after: str) -> list[Piece]:
    """The pieces that are not removed make up `after`."""
    from rapidfuzz.distance import Indel

    old, new = _TOKEN.findall(before), _TOKEN.findall(after)
    pieces: list[Piece] = []
    old_end = new_end = 0
    for block in Indel.editops([one.strip() for one in old], [one.strip() for one in new]).as_matching_blocks():
        removed = "".join(old[old_end : block.a])
        # A word that gave way to a sign would else be joined to the word before it.
        is_joined = (
            bool(removed and old_end and new_end) and old[old_end - 1][-1].isspace() > new[new_end - 1][-1].isspace()
        )
        pieces.append(Piece("removed", " " * is_joined + removed))
        pieces.append(Piece("added", "".join(new[new_end : block.b])))
        old_end, new_end = block.a + block.size, block.b + block.size
        pieces.append(Piece("same", "".join(new[block.b : new_end])))
    return [piece for piece in pieces if piece.text]


def shortened(pieces: Sequence[Piece]) -> list[Piece]:
    """A difference in source code, without its long unchanged stretches."""
    kept = []
    for at, (kind, text) in enumerate(pieces):
        lines = text.split("\n")
        head = lines[:_CONTEXT_LINES] if at > 0 else []
        tail = lines[-_CONTEXT_LINES:] if at < len(pieces) - 1 else []
        is_long = kind == "same" and len(lines) > len(head) + len(tail) + 2
        kept.append(Piece(kind, "\n".join([*head, "⋯", *tail]) if is_long else text))
    return kept


def as_marked_text(pieces: Iterable[Piece], context: int = 8) -> str:
    """On one line, in the manner of `git diff --word-diff`. Unchanged stretches keep `context` words at each end."""
    parts = []
    for kind, text in pieces:
        words, space = text.split(), " " * text[-1:].isspace()
        if kind == "same" and len(words) > 2 * context + 1:
            words = [*words[:context], "…", *words[-context:]]
        start, end = {"same": ("", ""), "removed": ("[-", "-]"), "added": ("{+", "+}")}[kind]
        parts.append(start + " ".join(words) + end + space)
    return "".join(parts).replace("-] {+", "-]{+").strip()
