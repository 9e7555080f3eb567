"""Several ids in one cell."""

import re

_ID = re.compile(r"(?=.*[\d_])(?!/)([^\W\d]{1,6} )?\S{1,100}")
_SEPARATOR = re.compile(r"[,;|\r\n]")
# As in "implements: PRJ-12 - Stop the pump" and "4163: Stop the pump".
_WITH_TITLE = re.compile(r"(?:^|[,;\n]) ?(?:([a-zA-Z ]{1,40}): )?([\w.-]{0,60}\d)(?=: | - )")
_WITH_ROLE = re.compile(r"([a-zA-Z ]{1,40}): (\S+)")
_NOTHING = {"", "-", "–", "n/a", "na", "none", "tbd", "derived"}


def looks_like_id(text: str) -> bool:
    return len(text) < 110 and bool(_ID.fullmatch(text))


def ids_in(cell: str) -> list[tuple[str, str]]:
    """Each id, after the relation that the cell gives it, if any."""
    if titled := _WITH_TITLE.findall(cell):
        return titled
    found = []
    for piece in _SEPARATOR.split(cell):
        piece = piece.strip(" \t\xa0[]'\"")
        if with_role := _WITH_ROLE.fullmatch(piece):
            found.append((with_role[1], with_role[2]))
        elif piece.casefold() not in _NOTHING:
            words = [word for word in piece.split() if word not in ("and", "&")]
            found += [("", id_) for id_ in (words if all(map(looks_like_id, words)) else [piece])]
    return found
