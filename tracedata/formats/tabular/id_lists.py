"""The ids in one cell, among the titles, remarks and ranges that people write beside them."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

_ID = re.compile(r"(?=.*[\d_])(?!/)([^\W\d]{1,6} )?\S{1,100}")
_PLAIN_ID = re.compile(r"[A-Z]{1,20}[-_]?[0-9]{1,9}")
_PIECE = re.compile(r"(?:\([^()]*\)|[^,;|])+")
_AROUND = " \t[]'\"`•·*→↑⇒–\u200b"
_RELATION = re.compile(r"([^\W\d][^\W\d]*(?: [^\W\d]+){0,5}): +")  # as in "implements: PRJ-12 - Stop the pump"
_WORD = re.compile(r"[^\s(\[\]]+")
_SPACED = [re.compile(rf"[^\s(\[]+(?: [^\s(\[]+){{{more}}}") for more in (3, 2, 1)]
_GLUE = re.compile(r"\.\.+|[…/+&:–-]")  # as in SYS-1/SYS-2
_REMARK = re.compile(r"\s*(?:\(([^()]*)\)|\[([^\[\]]*)\]?)")
_JOINT = re.compile(r"(?i)[\s\]]*(?:(\.\.+|[…–-]|(?:to|through|thru|bis)\b)|[&/+]|(?:and|und)\b)?[\s\[]*")
_END = re.compile(r"[ .\]]*+$")
_FINGERPRINT = re.compile(r":[\w=+/-]{20,}$")  # Doorstop's
_DOORS_LINK = re.compile(r"\{LINK id=([\w.-]++)[^{}]*+\}")
_ISSUE = re.compile(r"[^\W\d]{3,20} #(\d+)\b")  # as in "Feature #12: Login"
_TOKEN = re.compile(r"\w+(?:[-.~]\w+)*")
_NAMED = re.compile(r"(?=.*[^\W\d_]).*[\d_~-]")
_NOTHING = {"", "-", "–", "—", "n/a", "na", "none", "tbd", "derived"}
_DISOWNED = re.compile(
    r"(?i)\W*(deleted|removed|obsolete|withdrawn|superseded|old|was|former(ly)?|previous(ly)?|rejected|wrong|n/a|tb[cd]"
    r"|not|not (applicable|covered|valid|any ?more|yet)|no longer( \w+)?|maybe|gelöscht|entfallen|alt)\W*|\W*\?+\W*"
)
_MONTH = "(Jan|Feb|Mar|Mrz|Mär|Apr|May|Mai|Jun|Jul|Aug|Sep|Oct|Okt|Nov|Dec|Dez)"
_DATE = re.compile(
    rf"(19|20)\d\d-[01]\d-[0-3]\d([ T][\d:.]+)?|\d\d?/\d\d?/\d\d(\d\d)?|\d\d\.\d\d\.(19|20)\d\d"
    rf"|\d\d?(-|\. ){_MONTH}(-\d\d(\d\d)?)?|{_MONTH}[- ]\d\d"
)
_ERROR = re.compile(
    r"#(REF!|N/A|NAME\?|VALUE!|DIV/0!|NULL!|NUM!|SPILL!|CALC!|ERROR!|BEZUG!|NV|WERT!|FORMULA!)|Err:5\d\d"
    r"|Error! Reference source not found\.?"
)
_BROKEN = re.compile(f"{_DATE.pattern}|{_ERROR.pattern}")
NOT_CALCULATED = "#FORMULA!"  # in place of a formula whose value the file does not store
_LONGEST_RANGE = 1000


@dataclass
class Listed:
    ids: list[tuple[str, str]] = field(default_factory=list)  # each after the relation that the cell gives it, if any
    unsure: list[str] = field(default_factory=list)  # why something in the cell may or may not be a link
    rest: list[str] = field(default_factory=list)  # pieces that name no id


def looks_like_id(text: str) -> bool:
    return len(text) < 110 and bool(_ID.fullmatch(text))


def is_distinctive(id_: str) -> bool:
    """Unlike a bare number or a plain word, which is far more often just that."""
    return bool(_NAMED.match(id_[:200]))


def is_error(cell: str) -> bool:
    return bool(_ERROR.fullmatch(cell))


def why_broken(cell: str) -> str:
    """What a spreadsheet has made of an id, if it is one no more."""
    if not _BROKEN.fullmatch(cell):
        return ""
    if cell == NOT_CALCULATED:
        return "is a formula with no stored value. Open the file in Excel and save it"
    if is_error(cell):
        return "is a formula's error. Mend the formula"
    return "is a date, as Excel makes of some ids. Type it again as text"


def ids_in(cell: str) -> list[tuple[str, str]]:
    """Each id after its relation, where no ids are known yet. A piece that looks like none is taken whole."""
    listed = read_cell(cell, ())
    return [*listed.ids, *(("", piece) for piece in listed.rest)]


def named_in(text: str, known: Container[str]) -> list[str]:
    """The known ids anywhere in a text."""
    tokens = _TOKEN.findall(text)
    pairs = (f"{one} {other}" for one, other in pairwise(tokens) if other[0].isdecimal())
    return [id_ for id_ in dict.fromkeys((*tokens, *pairs)) if id_ in known and is_distinctive(id_)]


def read_cell(cell: str, known: Container[str]) -> Listed:
    """Every known id in the cell is among the ids, or named in a reason to be unsure."""
    if (cell in known or _PLAIN_ID.fullmatch(cell)) and not why_broken(cell):
        return Listed([("", cell)])
    listed = Listed()
    cell = _DOORS_LINK.sub(r"\1;", cell).replace("\xa0", " ").replace("\u2011", "-")
    for line in cell.splitlines():
        relation, titled = "", ""  # the last id, while the pieces after it may be more of its title
        for piece in _pieces(line, known):
            if why := why_broken(piece):
                listed.unsure.append(f"'{piece}' {why}")
                continue
            stated = None if _first_id(piece, 0, known) else _RELATION.match(piece)
            start = stated.end() if stated else 0
            first = _first_id(piece, start, known)
            if first and (not titled or stated or _goes_with(titled, first, piece, known)):
                relation = stated[1] if stated else relation
                titled = _read_piece(listed, piece, first, relation, known)
            elif not _note_mentions(listed, piece, known) and not titled and piece.casefold() not in _NOTHING:
                listed.rest.append(piece)
    return listed


def _pieces(line: str, known: Container[str]) -> Iterator[str]:
    for found in _PIECE.finditer(line):
        piece = found[0].strip()
        piece = piece if piece in known else piece.strip(_AROUND).removeprefix("- ").removeprefix("and ")
        if piece:
            yield piece[1:-1] if piece[0] + piece[-1] == "()" and piece[1:-1] in known else piece


def _first_id(piece: str, start: int, known: Container[str]) -> tuple[str, int] | None:
    """The id that stands at `start`, and where it ends."""
    if not start and piece in known:
        return piece, len(piece)
    if not (found := _WORD.match(piece, start, start + 400)):
        return None
    for words in filter(None, (*(pattern.match(piece, start, start + 400) for pattern in _SPACED), found)):
        for id_ in (words[0], words[0].rstrip(".:?'\"")):
            if id_ in known:
                return id_, start + len(id_)
    word = _FINGERPRINT.sub("", found[0]).rstrip(".:?'\"")
    if word in known:
        return word, found.end()
    if (issue := _ISSUE.match(piece, start)) and issue[1] in known:
        return issue[1], issue.end()
    if ("://" in word or "#" in word) and (last := re.split("[/=#]", word)[-1]) in known:
        return last, found.end()
    for glue in _GLUE.finditer(word):
        if (before := word[: glue.start()]) not in known:
            continue
        after = _GLUE.split(word[glue.end() :], maxsplit=1)[0]
        is_list = _shape(word[glue.end() :]).startswith(_shape(before)) or after in known or word[glue.end() :] in known
        is_list |= glue.end() == len(word)  # before a bracket
        if is_list and not (glue[0] == "-" and after[:1].isdecimal()):
            return before, start + len(before)
    return (word, start + len(found[0].rstrip(".:?"))) if looks_like_id(word) else None


def _read_piece(listed: Listed, piece: str, first: tuple[str, int], relation: str, known: Container[str]) -> str:
    """Returns the last id if a title follows it."""
    id_, at = first
    if _is_number(id_) and re.match(r" [^\W\d]", piece[at : at + 2]) and not _next_id(piece, id_, at, known):
        if not _note_mentions(listed, piece, known):  # as in "3 tests are missing"
            listed.rest.append(piece)
        return ""
    while True:
        remarks = [relation]
        while remark := _REMARK.match(piece, at):
            remarks.append(remark[1] or remark[2] or "")
            if remark[2] in known:  # as in "[SYS-1] [SYS-2]"
                remarks.pop()
                break
            at = remark.end()
        following = _next_id(piece, id_, at, known)
        remarks.append("" if following else piece[at:])
        if disowning := next((one for one in remarks if one and _DISOWNED.fullmatch(one[:100])), None):
            listed.unsure.append(f"'{id_}' is marked '{disowning.strip(' -–:')}'. Remove the id or the remark")
        else:
            listed.ids.append((relation, id_))
        for one in remarks[1:]:
            _note_mentions(listed, one, known)
        if not following:
            return id_ if re.search(r"\w", piece[at:]) else ""
        other, at, is_range = following
        if is_range and (between := _between(id_, other, known)):
            listed.unsure.append(f"'{id_}' to '{other}' may take in {between}. List each id")
        id_ = other


def _next_id(piece: str, before: str, at: int, known: Container[str]) -> tuple[str, int, bool] | None:
    """With where it ends, and whether the two may be the ends of a range."""
    joint = _JOINT.match(piece, at)
    if not joint or joint.end() == at or not (found := _first_id(piece, joint.end(), known)):
        return None
    id_, end = found
    goes_on = _JOINT.match(piece, end)
    is_alone = (
        _END.match(piece, end) or _REMARK.match(piece, end) or (goes_on and _first_id(piece, goes_on.end(), known))
    )
    is_alike = _shape(id_) == _shape(before) or (id_ in known and is_distinctive(id_))
    if joint[1]:  # or else the dash is that before a title
        return (id_, end, True) if is_alike and is_alone else None
    return (id_, end, False) if (is_alike and not _is_number(id_)) or (is_alone and looks_like_id(id_)) else None


def _goes_with(titled: str, first: tuple[str, int], piece: str, known: Container[str]) -> bool:
    """Whether a piece after a title begins the next entry."""
    id_, end = first
    is_entry = end == len(piece) or piece[end:].startswith((": ", " - ", " – ", " ("))
    return is_entry and (_shape(id_) == _shape(titled) or (not _is_number(id_) and (id_ in known or end < len(piece))))


def _note_mentions(listed: Listed, text: str, known: Container[str]) -> bool:
    if named := [id_ for id_ in named_in(text, known) if not listed.ids or id_ != listed.ids[-1][1]]:
        listed.unsure.append(
            f"{', '.join(map(repr, named))} stands within other words. List it by itself, or remove it"
        )
    return bool(named)


def _between(first: str, last: str, known: Container[str]) -> str:
    stem = first.rstrip("0123456789")
    low, high = first.removeprefix(stem), last.removeprefix(stem)
    if not (last.startswith(stem) and low and high.isdecimal() and len(low + high) < 30):
        return "others" if _shape(first) == _shape(last) else ""
    if int(high) - int(low) > _LONGEST_RANGE:
        return "others"
    ids = (f"{stem}{number:0{len(low)}}" for number in range(int(low) + 1, int(high)))
    return ", ".join(f"'{id_}'" for id_ in ids if id_ in known)


def _shape(id_: str) -> str:
    return re.sub(r"\d+(\.\d+)*", "0", id_)


def _is_number(id_: str) -> bool:
    return _shape(id_) == "0"
