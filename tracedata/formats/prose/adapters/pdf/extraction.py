"""Pages from PDFium. Its C functions are called directly, since the wrappers cost too much for each letter."""

import ctypes
import math
import re
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import PdfMatrix, raw

from tracedata.formats.prose.adapters.pdf.page import Page, Rule, Word
from tracedata.formats.prose.adapters.symbols import from_font
from tracedata.support.errors import UserError

MAX_PAGES, MAX_PAGE_PARTS = 10_000, 500_000  # letters, or drawn objects
_MOST_SEGMENTS, _MOST_NESTED_FORMS = 2000, 15
_THIN, _DOT = 3.5, 7
_BOLD = re.compile(r"(?i)bold|black|heavy|demi|cmbx|sfbx|-medi\b")
_FIXED_WIDTH = re.compile(r"(?i)mono(?!type)|courier|consolas|menlo|cmtt|sftt")
_HYPHENS = {0x02: "-", 0xFFFE: "-", 0xAD: "-"}  # as PDFium marks one at the end of a line
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_Point = tuple[float, float]


class _Look(NamedTuple):
    size: float
    angle: int  # in degrees
    font: str
    is_bold: bool
    is_fixed_width: bool


def pages_of(content: bytes, path: Path) -> Iterator[Page]:
    try:
        with closing(pdfium.PdfDocument(content)) as document:
            if b"%%EOF" not in content.rstrip(b"\0 \r\n")[-2048:]:  # PDFium would show what is left of it
                raise UserError(f"{path} is damaged: its end is missing. Copy or export it again.")
            if len(document) > MAX_PAGES:
                raise UserError(f"{path} is over the limit of {MAX_PAGES} pages. Split it.")
            for at in range(len(document)):
                with closing(document[at]) as page:
                    yield _Extraction(page, at + 1, path).read()
    except pdfium.PdfiumError as error:
        if getattr(error, "err_code", None) in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UserError(f"{path} is encrypted. Save a copy without a password.") from None
        raise UserError(f"{path} is damaged, or is not a PDF. Export it again.") from None


class _Extraction:
    def __init__(self, page: pdfium.PdfPage, number: int, path: Path) -> None:
        self._source, self._path = page, path
        self._text = page.get_textpage()
        self._letters: Any = self._text.raw
        self._page = Page(number, 0, 0)
        self._upright = PdfMatrix()
        self._fonts: dict[bytes, tuple[str, bool, bool]] = {}
        self._objects = 0
        self._box, self._matrix = raw.FS_RECTF(), raw.FS_MATRIX()

    def read(self) -> Page:
        page, runs = self._page, list(self._runs())
        angles = Counter[int]()
        for _, text, look in runs:
            angles[look.angle] += len(text)
        angle = max((0, 90, 180, 270), key=angles.__getitem__)
        self._turn(angle)
        self._draw(self._source.raw, self._upright, 0)
        strikes = sorted([*page.horizontals, *self._marked_strikes()])
        end = -1
        for start, text, look in runs:
            if look.angle == angle:
                page.words += self._words(start, text, look, start != end, strikes)
            else:
                page.turned += " " * (start != end) + text
            end = start + len(text)
        self._text.close()
        return page

    def _check_size(self, parts: int) -> None:
        if parts > MAX_PAGE_PARTS:
            place = f"{self._path} page {self._page.number}"
            raise UserError(f"{place} is over the limit of {MAX_PAGE_PARTS} letters or shapes. Leave it out.")

    def _runs(self) -> Iterator[tuple[int, str, _Look]]:
        """Letters of one look with no space between them, each run after the position of its first."""
        self._check_size(count := self._text.count_chars())
        codes = (raw.FPDFText_GetUnicode(self._letters, at) for at in range(count))
        text = "".join([_HYPHENS.get(code) or chr(code if 8 < code < 0x110000 else 0xFFFD) for code in codes])
        looks: dict[bytes, _Look] = {}

        def holder(at: int) -> bytes:
            return bytes(raw.FPDFText_GetTextObject(self._letters, at))

        def look(at: int) -> _Look:
            return looks.get(key := holder(at)) or looks.setdefault(key, self._look(at))

        for word in re.finditer(r"[^\s-]+-*|-+", text):  # PDFium puts no space after a hyphen that ends a line
            start, end = word.span()
            if holder(start) == holder(end - 1):
                yield start, word[0], look(start)
                continue
            for same, positions in groupby(range(start, end), key=look):
                length = sum(1 for _ in positions)
                yield start, text[start : start + length], same
                start += length

    def _look(self, at: int) -> _Look:
        matrix = self._matrix
        raw.FPDFText_GetMatrix(self._letters, at, matrix)
        size = abs(raw.FPDFText_GetFontSize(self._letters, at)) * math.hypot(matrix.c, matrix.d)
        font = raw.FPDFTextObj_GetFont(raw.FPDFText_GetTextObject(self._letters, at))
        if (key := bytes(font)) not in self._fonts:
            buffer = ctypes.create_string_buffer(256)
            raw.FPDFFont_GetBaseFontName(font, buffer, len(buffer))
            name = buffer.value.decode("latin-1").rpartition("+")[2]
            self._fonts[key] = name.removesuffix("MT"), bool(_BOLD.search(name)), bool(_FIXED_WIDTH.search(name))
        angle = 10 * round(math.degrees(math.atan2(matrix.b, matrix.a)) / 10) % 360
        return _Look(max(round(size, 1), 1), angle, *self._fonts[key])

    def _turn(self, angle: int) -> None:
        """So that most of the text runs from left to right, and y grows downwards."""
        turned = PdfMatrix().rotate(angle).scale(1, -1)
        left, top, right, bottom = turned.on_rect(*self._source.get_bbox())
        self._upright = turned.translate(-left, -top)
        self._page.width, self._page.height = right - left, bottom - top

    def _span(self, at: int) -> _Point:
        box = self._box
        raw.FPDFText_GetLooseCharBox(self._letters, at, box)
        one, other = self._upright.on_point(box.left, box.top)[0], self._upright.on_point(box.right, box.bottom)[0]
        return (one, other) if one < other else (other, one)

    def _words(self, start: int, text: str, look: _Look, follows_space: bool, strikes: list[Rule]) -> Iterator[Word]:
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self._letters, start, x, y)
        (left, baseline), right = self._upright.on_point(x.value, y.value), self._span(start + len(text) - 1)[1]
        low, high = (bisect_left(strikes, (baseline - share * look.size,)) for share in (0.48, 0.12))
        through = [rule for rule in strikes[low:high] if rule.start < right and left < rule.end]
        pieces = [(text, left, right, False)]
        if through:
            letters = [(letter, *self._span(at)) for at, letter in enumerate(text, start)]
            pieces = []
            for is_struck, same in groupby(letters, key=lambda one: _is_crossed(one[1], one[2], through)):
                own, lefts, rights = zip(*same, strict=True)
                pieces.append(("".join(own), lefts[0], rights[-1], is_struck))
        for own_text, own_left, own_right, is_struck in pieces:
            about = look.size, look.is_bold, look.is_fixed_width, is_struck, follows_space, start
            yield Word(_readable(own_text, look.font), own_left, max(own_right, own_left), baseline, *about)
            follows_space = False

    def _marked_strikes(self) -> Iterator[Rule]:
        """A reviewer's, which are annotations."""
        for at in range(raw.FPDFPage_GetAnnotCount(self._source)):
            annotation, quad = raw.FPDFPage_GetAnnot(self._source, at), raw.FS_QUADPOINTSF()
            if raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_STRIKEOUT:
                for line in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
                    raw.FPDFAnnot_GetAttachmentPoints(annotation, line, quad)
                    xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
                    left, top, right, bottom = self._upright.on_rect(min(xs), min(ys), max(xs), max(ys))
                    yield Rule((top + bottom) / 2, left, right)
            raw.FPDFPage_CloseAnnot(annotation)

    def _draw(self, holder: Any, outer: PdfMatrix, depth: int) -> None:
        count = raw.FPDFFormObj_CountObjects(holder) if depth else raw.FPDFPage_CountObjects(holder)
        self._objects += count
        self._check_size(self._objects)
        object_at = raw.FPDFFormObj_GetObject if depth else raw.FPDFPage_GetObject
        for at in range(count):
            if (kind := raw.FPDFPageObj_GetType(one := object_at(holder, at))) == raw.FPDF_PAGEOBJ_TEXT:
                continue
            raw.FPDFPageObj_GetMatrix(one, self._matrix)
            matrix = PdfMatrix.from_raw(self._matrix).multiply(outer)
            if kind == raw.FPDF_PAGEOBJ_PATH:
                self._draw_path(one, matrix)
            elif kind == raw.FPDF_PAGEOBJ_IMAGE:
                self._page.picture_area += abs(matrix.a * matrix.d - matrix.b * matrix.c)
            elif kind == raw.FPDF_PAGEOBJ_FORM and depth < _MOST_NESTED_FORMS:
                self._draw(one, matrix, depth + 1)

    def _draw_path(self, path: Any, matrix: PdfMatrix) -> None:
        fill, stroke = ctypes.c_int(), ctypes.c_int()
        raw.FPDFPath_GetDrawMode(path, fill, stroke)
        outlines = _outlines(path, matrix)
        # A border is also drawn as the area between two rectangles.
        is_ring = len(outlines) == 2 and all(math.dist(min(one), min(outlines[0])) < _THIN for one in outlines)
        for points in outlines:
            xs, ys = zip(*points, strict=True)
            width, height = max(xs) - min(xs), max(ys) - min(ys)
            if 1.5 < width < _DOT and abs(width - height) < 0.5 and len(points) > 3:
                self._page.dots.append((min(xs), (min(ys) + max(ys)) / 2))
            elif min(width, height) <= _THIN:
                self._draw_rule((min(xs), min(ys)), (max(xs), max(ys)))
            elif stroke.value or is_ring:
                for one, other in pairwise([*points, points[0]] if len(points) == 4 else points):
                    if min(abs(one[0] - other[0]), abs(one[1] - other[1])) < 0.6:
                        self._draw_rule(one, other)

    def _draw_rule(self, one: _Point, other: _Point) -> None:
        (left, right), (top, bottom) = sorted((one[0], other[0])), sorted((one[1], other[1]))
        if right - left > bottom - top:
            self._page.horizontals.append(Rule((top + bottom) / 2, left, right))
        elif bottom > top:
            self._page.verticals.append(Rule((left + right) / 2, top, bottom))


def _outlines(path: Any, matrix: PdfMatrix) -> list[list[_Point]]:
    outlines: list[list[_Point]] = []
    x, y, count = ctypes.c_float(), ctypes.c_float(), raw.FPDFPath_CountSegments(path)
    for at in range(count if count <= _MOST_SEGMENTS else 0):
        segment = raw.FPDFPath_GetPathSegment(path, at)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        if not outlines or raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_MOVETO:
            outlines.append([])
        outlines[-1].append(matrix.on_point(x.value, y.value))
    return outlines


def _is_crossed(left: float, right: float, rules: list[Rule]) -> bool:
    return any(rule.start <= (left + right) / 2 <= rule.end for rule in rules)


def _readable(text: str, font: str) -> str:
    if text.isascii():
        return text
    text = text.translate(_LIGATURES).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return re.sub("[\uf020-\uf0ff]", lambda private: from_font(font.partition("-")[0], private[0]), text)
