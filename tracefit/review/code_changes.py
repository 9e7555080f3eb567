"""A difference in source code, without its long unchanged stretches."""

from collections.abc import Sequence

from tracedata.decisions.difference import Piece

_CONTEXT_LINES = 3


def shortened(pieces: Sequence[Piece]) -> list[Piece]:
    kept = []
    for at, (kind, text) in enumerate(pieces):
        lines = text.split("\n")
        head = lines[:_CONTEXT_LINES] if at > 0 else []
        tail = lines[-_CONTEXT_LINES:] if at < len(pieces) - 1 else []
        is_long = kind == "same" and len(lines) > len(head) + len(tail) + 2
        kept.append(Piece(kind, "\n".join([*head, "⋯", *tail]) if is_long else text))
    return kept
