import io
import shutil
import stat
import subprocess

import pytest
from PIL import Image
from reportlab import platypus
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from tracedata.formats.prose.adapters.pdf import extraction, layout
from tracedata.support.errors import UserError

STOP = "The pump shall stop."
FILLER = "and then wait until the operator has confirmed that the line is free "
TEXTS = {f"SW-{n}": f"Pump {n} shall stop {FILLER * (n * n % 7)}again." for n in range(1, 31)}
LINKS = {(id_.replace("SW", "SYS"), id_) for id_ in TEXTS}
ROWS = [("ID", "Requirement", "Parent"), *((id_, text, id_.replace("SW", "SYS")) for id_, text in TEXTS.items())]
ALL = (0, 0), (-1, -1)
SMALL_PAGE = (595, 330)


def drawn(*pages):
    """Each page is a function that draws it."""
    canvas = Canvas(content := io.BytesIO())
    for draw in pages:
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return content.getvalue()


def scan(canvas):
    canvas.drawImage(ImageReader(Image.new("L", (8, 8))), 0, 0, 595, 842)


@pytest.mark.parametrize("alignment", ["TOP", "MIDDLE"])
@pytest.mark.parametrize("splits_rows", [False, True])
@pytest.mark.parametrize("borders", ["GRID", "INNERGRID", "LINEBELOW", "LINEBEFORE", None])
def test_a_table_over_many_pages(prose, pdf, borders, splits_rows, alignment):
    styles = [("VALIGN", *ALL, alignment), *[(borders, *ALL, 0.5, "black")] * bool(borders)]
    table = pdf.table(ROWS, [60, 330, 70], *styles, splits_rows=splits_rows)
    read = prose("a.pdf", pdf.file(pdf.heading("1 Motor"), table, size=SMALL_PAGE))
    assert (read.texts, read.links, read.unread) == (TEXTS, LINKS, [])
    assert read.items["SW-1"].place.endswith("a.pdf page 1 row 2")


@pytest.mark.parametrize("columns", [1, 2])
@pytest.mark.parametrize("look", [{}, {"spaceAfter": 0, "alignment": 4}, {"leading": 20, "spaceAfter": 0}])
def test_paragraphs_over_many_pages(prose, pdf, look, columns):
    parts = [pdf.heading("1 Motor")]
    for id_, text, parent in ROWS[1:]:
        parts += [pdf.paragraph(one, **look) for one in (f"<b>[{id_}]</b> {text}", f"Covers: {parent}")]
    read = prose("a.pdf", pdf.file(*parts, size=SMALL_PAGE, columns=columns))
    assert (read.texts, read.links, read.unread) == (TEXTS, LINKS, [])
    assert {item.section for item in read.items.values()} == {"Motor"}


def test_headings_in_the_rows_of_a_table(prose, pdf):
    heading = "<font size=16>2 Alarms</font>"
    rows = [("ID", "ReqID", "Text"), ("71", "SW-1", STOP), ("72", "", heading), ("73", "SW-2", STOP)]
    read = prose("a.pdf", pdf.file(pdf.table(rows, [40, 60, 300], ("GRID", *ALL, 0.5, "black"))))
    assert (read.texts, read.items["SW-2"].section) == ({"SW-1": STOP, "SW-2": STOP}, "Alarms")


def test_bullets_scripts_and_struck_text(prose, pdf):
    read = prose(
        "a.pdf",
        pdf.file(
            "[SW-1] It shall hold 10<super>3</super> l of H<sub>2</sub>O for <strike>5</strike>2 s when:",
            *(pdf.paragraph(text, bullet="•", leftIndent=20) for text in ("it is hot,", "it is dry.")),
            "<strike>[SW-2] It shall start.</strike>",
            "Covers: SYS-2",
            "[SW-3] <u>It shall stop.</u>",
        ),
    )
    first = "It shall hold 10^3 l of H_2O for 2 s when:\n- it is hot,\n- it is dry."
    assert (read.texts, read.links) == ({"SW-1": first, "SW-3": "It shall stop."}, set())


def test_a_hyphen_at_the_end_of_a_line(prose):
    def draw(canvas):
        lines = (
            "[SW-1] The temperature shall be sent if the tempera-",
            "ture is above the limit that is given by SYS-",
        )
        for at, line in enumerate((*lines, "12, and a door-lock is there, and also if that door-", "lock is shut.")):
            canvas.drawString(50, 700 - 14 * at, line)

    assert prose("a.pdf", drawn(draw)).texts["SW-1"] == (
        "The temperature shall be sent if the temperature is above the limit that is given by SYS-12, "
        "and a door-lock is there, and also if that door-lock is shut."
    )


def test_a_turned_page_with_a_watermark_and_a_frame(prose):
    def draw(canvas):
        canvas.rect(20, 20, 555, 802)
        canvas.rotate(90)
        canvas.drawString(100, -200, f"[SW-1] {STOP}")
        canvas.rotate(45)
        canvas.drawString(0, -280, "DRAFT")

    assert prose("a.pdf", drawn(draw)).texts == {"SW-1": STOP}


def test_a_page_printed_by_a_browser(read_path, require, loopback_only, tmp_path):
    require(browser := shutil.which("chromium"), "Chromium")
    rows = "".join("<tr>" + "".join(f"<td>{cell}" for cell in row) for row in ROWS)
    page = f"<h1>Pump</h1><p>[SW-31] It shall stop when:<ul><li>it is hot.</ul><table border=1>{rows}</table>"
    (tmp_path / "a.html").write_text(f"<style>td:first-child, td:last-child {{white-space: nowrap}}</style>{page}")
    options = ["--headless", "--no-sandbox", "--disable-background-networking", f"--user-data-dir={tmp_path / 'own'}"]
    command = [*loopback_only, browser, *options, f"--print-to-pdf={tmp_path / 'a.pdf'}", tmp_path / "a.html"]
    subprocess.run(command, check=True, capture_output=True, timeout=120)
    read = read_path(tmp_path / "a.pdf")
    assert (read.texts, read.links) == ({"SW-31": "It shall stop when:\n- it is hot.", **TEXTS}, LINKS)


def test_a_scanned_page_among_others_is_unread(prose):
    read = prose("a.pdf", drawn(lambda canvas: canvas.drawString(50, 700, f"[SW-1] {STOP}"), scan))
    (unread,) = read.document.unread
    assert (read.texts, unread.place[-6:], "scanned" in unread.reason) == ({"SW-1": STOP}, "page 2", True)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda pdf: drawn(scan, scan), "is scanned"),
        (lambda pdf: pdf.file(STOP, encrypt="secret"), "is encrypted"),
        (lambda pdf: pdf.file(STOP)[:-300], "is damaged"),
        (lambda pdf: STOP.encode(), "is not a PDF"),
    ],
)
def test_a_pdf_that_cannot_be_read_is_refused_in_one_line(refused, pdf, tmp_path, make, message):
    (tmp_path / "a.pdf").write_bytes(make(pdf))
    assert message in refused("inspect", tmp_path / "a.pdf")


@pytest.mark.parametrize(("limit", "message"), [("MAX_PAGES", "1 pages"), ("MAX_PAGE_PARTS", "1 letters")])
def test_a_pdf_past_a_limit_is_refused(prose, pdf, monkeypatch, limit, message):
    monkeypatch.setattr(extraction, limit, 1)
    with pytest.raises(UserError, match=f"over the limit of {message}"):
        prose("a.pdf", pdf.file(STOP, platypus.PageBreak(), limit))


def test_check_lays_out_an_unchanged_pdf_once(tracefit, pdf, tmp_path, monkeypatch):
    monkeypatch.setenv("TRACEFIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    calls, lay_out = [], layout.passages_of
    monkeypatch.setattr(layout, "passages_of", lambda *arguments: calls.append(1) or lay_out(*arguments))
    (tmp_path / "system.pdf").write_bytes(pdf.file(f"[SYS-1] {STOP}", platypus.PageBreak(), "The end"))
    (tmp_path / "software.md").write_text("[SW-1] The relay shall open.\nCovers: SYS-1")
    tracefit("init", "system.pdf", "software.md")
    tracefit("check")
    assert len(calls) == 1
    (kept,) = (tmp_path / "cache" / "pdf").iterdir()
    assert stat.S_IMODE(kept.stat().st_mode) == 0o600
    kept.write_bytes(kept.read_bytes()[:-9] + bytes(9))
    tracefit("check")
    assert len(calls) == 2
    (tmp_path / "system.pdf").write_bytes(pdf.file("[SYS-1] The pump shall go.", platypus.PageBreak(), "The end"))
    assert "suspect" in tracefit("check", expect=1).stdout


@pytest.mark.parametrize("on_a_page", [1, 27])
@pytest.mark.parametrize("last", ["Covers: SYS-1", "Ref: SYS-1"])
@pytest.mark.parametrize("tag", ["[SW-{}] ", ""])
def test_requirements_that_are_worded_alike_are_no_headers_or_footers(prose, tag, last, on_a_page):
    def page(number):
        def draw(canvas):
            canvas.drawString(50, 820, "KS-100 Kiln specification, issue 2")
            canvas.drawString(280, 20, f"- {number + 1} -")
            for at in range(on_a_page):
                own = number * on_a_page + at
                canvas.drawString(50, 795 - 28 * at, f"{tag.format(own)}Pump {own} shall stop.")
                canvas.drawString(50, 781 - 28 * at, last)

        return draw

    read = prose("a.pdf", drawn(*map(page, range(5))))
    assert list(read.texts.values()) == [f"Pump {own} shall stop." for own in range(5 * on_a_page)]
    assert len(read.links) == 5 * on_a_page


def test_the_front_matter_and_annex_of_a_pdf_make_no_requirement(prose, pdf):
    grid, new_page = ("GRID", *ALL, 0.5, "black"), platypus.PageBreak()
    history = [("Rev", "Date", "Description"), ("A", "2020-01-01", "First issue"), ("B", "2020-02-01", "SW-1 reworded")]
    read = prose(
        "a.pdf",
        pdf.file(
            *(pdf.heading("KS-100 Kiln specification"), pdf.table(history, [50, 80, 200], grid), new_page),
            *(pdf.heading("Contents"), f"SW-1 Stopping {'. ' * 30}3", f"SW-2 Starting {'.' * 60} 3", new_page),
            *(pdf.heading("1 Motor"), pdf.heading("SW-1 Stopping"), STOP, pdf.heading("SW-2 Starting")),
            *("The pump shall start, unlike in SW-1.", new_page, pdf.heading("Annex A: Summary"), f"SW-1: {STOP}"),
        ),
    )
    assert (read.texts, read.unread) == ({"SW-1": STOP, "SW-2": "The pump shall start, unlike in SW-1."}, [])
    assert (read.items["SW-2"].title, read.items["SW-1"].place[-6:], read.document.revision) == (
        "Starting",
        "page 3",
        "B",
    )


@pytest.mark.parametrize("has_header", [False, True])
def test_ids_beside_the_middle_of_their_texts(prose, pdf, has_header):
    table = pdf.table([row[:2] for row in ROWS[not has_header : 8]], [60, 330], ("VALIGN", *ALL, "MIDDLE"))
    assert prose("a.pdf", pdf.file(table)).texts == dict(list(TEXTS.items())[:7])
