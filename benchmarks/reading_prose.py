"""Reading long Word, PDF and Markdown specifications with `tracefit inspect`, at two sizes to show how the time grows.

    python benchmarks/reading_prose.py [--pages N] [--requirements N]

Each requirement has a tag, a parent and a rationale. Each run is a new process, and a PDF is read twice with one cache.
"""

import json
import os
import resource
import subprocess
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from xml.sax.saxutils import escape

import pypdfium2
from harness import TRACEFIT, made_up_requirements, parser_for, print_table, timed
from reportlab import platypus
from reportlab.lib.styles import getSampleStyleSheet

Row = tuple[str, str, str, str]
HEADER = ("ID", "Requirement", "Parent", "Rationale")
IN_A_SECTION = 25


def sections(rows: list[Row]) -> Iterator[tuple[str, list[Row]]]:
    for number, start in enumerate(range(0, len(rows), IN_A_SECTION), start=1):
        yield f"3.{number} Functions", rows[start : start + IN_A_SECTION]


def paragraphs(rows: list[Row]) -> Iterator[str]:
    for id_, text, parent, rationale in rows:
        yield from (f"[{id_}] {text}", f"Covers: {parent}", f"Rationale: {rationale}")


def write_markdown(path: Path, rows: list[Row], _: bool) -> None:
    path.write_text("\n\n".join(text for title, own in sections(rows) for text in (f"## {title}", *paragraphs(own))))


def write_word(path: Path, rows: list[Row], as_tables: bool) -> None:
    def paragraph(text: str, style: str = "Normal") -> str:
        look = '<w:rPr><w:rFonts w:ascii="Arial"/><w:sz w:val="20"/><w:lang w:val="en-GB"/></w:rPr>'
        pieces = (escape(text[start : start + 40]) for start in range(0, len(text), 40))  # Word splits runs too
        runs = "".join(f'<w:r>{look}<w:t xml:space="preserve">{piece}</w:t></w:r>' for piece in pieces)
        return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{runs}</w:p>'

    def table(own: list[Row]) -> str:
        cells = ("".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in row) for row in (HEADER, *own))
        return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"

    body = "".join(
        paragraph(title, "Heading1") + (table(own) if as_tables else "".join(map(paragraph, paragraphs(own))))
        for title, own in sections(rows)
    )
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>')


def write_pdf(path: Path, rows: list[Row], as_tables: bool) -> None:
    styles, parts = getSampleStyleSheet(), []

    def paragraph(text: str) -> platypus.Paragraph:
        return platypus.Paragraph(escape(text), styles["BodyText"])

    for title, own in sections(rows):
        parts.append(platypus.Paragraph(title, styles["Heading2"]))
        if as_tables:
            cells, grid = (
                [list(map(paragraph, row)) for row in (HEADER, *own)],
                ("GRID", (0, 0), (-1, -1), 0.5, "black"),
            )
            parts.append(platypus.Table(cells, [60, 250, 60, 90], style=[grid], repeatRows=1))
        else:
            parts += map(paragraph, paragraphs(own))
    platypus.SimpleDocTemplate(str(path)).build(
        parts, onLaterPages=lambda canvas, document: canvas.drawString(50, 30, f"Specification, page {document.page}")
    )


def pages_in(path: Path) -> int:
    with closing(pypdfium2.PdfDocument(path)) as document:
        return len(document)


def inspect(path: Path, cache: str) -> tuple[float, float, float]:
    """Seconds, CPU seconds and peak GB."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    seconds, gigabytes = timed([*TRACEFIT, "inspect", path], TRACEFIT_CACHE=cache)
    return seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, gigabytes


def measure(
    path: Path, write: Callable[[Path, list[Row], bool], None], rows: list[Row], as_tables: bool
) -> list[object]:
    write(path, rows, as_tables)
    with tempfile.TemporaryDirectory() as cache:
        is_pdf = path.suffix == ".pdf"
        runs = [inspect(path, cache) for _ in range(1 + is_pdf)]
        shown = subprocess.check_output(
            [*TRACEFIT, "inspect", path, "--json"], env={**os.environ, "TRACEFIT_CACHE": cache}
        )
    found = json.loads(shown)["requirements"]
    form = f"{path.suffix[1:]}, {'tables' if as_tables else 'paragraphs'}"
    return [form, len(rows), found, pages_in(path) if is_pdf else "", *runs[0], runs[1][1] if is_pdf else ""]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--pages", type=int, default=500)
    parser.add_argument("--requirements", type=int, default=5000)
    options = parser.parse_args()
    texts = made_up_requirements(max(options.requirements, 20 * options.pages))
    rows = [
        (
            f"SW-{at}",
            f"The system shall do this: {text[:500].rstrip('. ')}.",
            f"SYS-{at // 4}",
            "The customer asked for it.",
        )
        for at, text in enumerate(texts, start=1)
    ]
    results = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for ending, write, as_tables in (
            *(("docx", write_word, as_tables) for as_tables in (False, True)),
            *(("pdf", write_pdf, as_tables) for as_tables in (False, True)),
            ("md", write_markdown, False),
        ):
            path, count = folder / f"specification.{ending}", options.requirements
            if ending == "pdf":
                write(path, rows[:500], as_tables)
                count = round(1.02 * 500 * options.pages / pages_in(path))
            results += [measure(path, write, rows[:size], as_tables) for size in (count // 4, count)]
    print_table(
        ["file", "requirements", "found", "pages", "seconds", "CPU seconds", "peak GB", "CPU seconds, again"], results
    )


if __name__ == "__main__":
    main()
