"""The report in a real browser, and as that browser prints it."""

import re
from pathlib import Path

import pypdfium2
import pytest
from playwright.sync_api import expect


@pytest.fixture
def open_report(browser, tracefit):
    page, faults = browser.new_page(viewport={"width": 1366, "height": 768}), []
    page.on("pageerror", lambda fault: faults.append(fault))

    def run():
        tracefit("report", "-o", "report.html")
        page.goto(Path("report.html").absolute().as_uri())
        return page

    yield run
    page.close()
    assert not faults


def printed(page):
    """The text of each page."""
    document = pypdfium2.PdfDocument(page.pdf(format="A4", prefer_css_page_size=True))
    return [one.get_textpage().get_text_range() for one in document]


def test_in_print_every_id_is_found_and_every_page_has_its_headings(
    tmp_path, monkeypatch, tracefit, write, open_report
):
    monkeypatch.chdir(tmp_path)
    upper = [*(f"cEVS{3000 + at}.{at % 3}" for at in range(40)), "SYS 7 a/b", "swdd~" + "office-fits-" * 9 + "all~1"]
    lower = [*(f"SW-FLIGHT-{at}" for at in range(130)), "src/" + "podman_runtime/" * 8 + "mod.rs::tests::starts"]
    write("system.csv", {id_: f"The system shall do thing {at}." for at, id_ in enumerate(upper)})
    write("software.csv", {id_: (f"Do part {at}.", upper[at % 42] * (at != 5)) for at, id_ in enumerate(lower)})
    tracefit("init", "system.csv", "software.csv")
    pages = printed(open_report())

    for part in ("Forward", "Backward", "Impact"):
        own = [text for text in pages if f"{part}, page" in text]
        assert not [id_ for id_ in {*upper, *lower} - {lower[5]} if not re.search(rf"{re.escape(id_)}\b", "".join(own))]
        assert all(re.search("State +Record|Reaches", text) for text in own)
        assert len(own) > 2
    assert [f"Page {at} of {len(pages)}" in text for at, text in enumerate(pages, start=1)] == [True] * len(pages)
    assert re.search("Summary.*1 orphan.*Coverage", pages[0], re.DOTALL)
    assert re.search("Signatures.*Approved by.*Contents", "".join(pages[:3]), re.DOTALL)
    number = re.search(r"Backward Each .* (\d+–1)", "".join(pages[:3]))[1]
    assert "3 Backward" in next(text for text in pages if f"Backward, page {number}" in text)


def test_a_filter_finds_both_ends_counts_again_and_says_so_in_print(plant, write, software, open_report):
    rows = software | {"SW-12": ("Open the drain.", "SYS-1")}
    write("software.csv", {id_: (*row, f"SIL {len(id_) - 2}") for id_, row in rows.items()}, ("Parent", "Safety"))
    page = open_report()
    count, shown = page.locator("#forward h2 .count"), page.locator("#forward tbody tr:visible .id")
    for typed, ids in (
        ("sys-1", ["SW-1", "SW-12"]),
        ("SW-1", ["SW-1"]),
        ("SYS-1 -> SW-12", ["SW-12"]),
        ("tank float", ["SW-1"]),
    ):
        page.fill("#filter", typed)
        expect(page.locator("#partial")).to_contain_text(f"“{typed}”")
        expect(shown).to_have_text(["SYS-1", *ids])
        expect(count).to_have_text(f"{len(ids)} of 4")
    pages = printed(page)
    assert all("PARTIAL REPORT" in text for text in pages)
    assert "rows match “tank float”" in pages[0]
    assert "Approved by" not in "".join(pages)

    page.fill("#filter", "")
    page.select_option("#attribute", "Safety: SIL 3")
    expect(shown).to_have_text(["SYS-1", "SW-12"])
    page.select_option("#attribute", "")
    page.select_option("#state", "accepted")
    expect(page.locator("nav [href='#backward'] .count")).to_have_text("2 of 5")
    page.select_option("#state", "")
    expect(count).to_have_text("4")
    assert "PARTIAL" not in "".join(printed(page))


@pytest.mark.parametrize(("width", "scheme"), [(390, "dark"), (683, "light")])
def test_it_is_readable_in_a_narrow_window_and_no_id_breaks(plant, edit, open_report, lowest_contrast, width, scheme):
    edit("software.csv", "bell", "horn")
    edit("software.csv", "SW-3,", "a/very-long/" * 9 + "id,")
    page = open_report()
    page.set_viewport_size({"width": width, "height": 700})
    page.emulate_media(color_scheme=scheme)
    for part in ("Summary", "Forward", "Impact"):
        page.locator("nav").get_by_role("link", name=part).click()
        expect(page.locator(f"#{part.lower()} h2").first).to_be_in_viewport()
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert lowest_contrast(page) >= 4.5
        assert 0 < max(page.locator(".id").evaluate_all("(all) => all.map((one) => one.clientHeight)")) < 25
