"""The page, in a real browser."""

import threading

import pytest
from playwright.sync_api import expect
from werkzeug.serving import make_server

from tracefit.review.server import build_app


class Tab:
    """A browser tab on a review that is served from this process."""

    def __init__(self, page, review):
        self.page, self.review, self.servers = page, review, []
        self.selected, self.message = page.locator("article[aria-current]"), page.locator("#message")
        self.focus = page.locator("#focus-id")

    def serve(self, token="token", port=0):
        server = make_server("127.0.0.1", port, build_app(self.review(), token), threaded=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.servers.append(server)
        return server.server_port

    def open(self, place="", follows_others=True):
        if not follows_others:
            self.page.route("**/version", lambda route: None)
        self.page.goto(f"http://127.0.0.1:{self.serve()}/token/" + f"#{place}" * bool(place))
        self.wait()
        return self.page

    def stop(self):
        while self.servers:
            server = self.servers.pop()
            server.shutdown()
            server.server_close()

    def wait(self):
        self.page.wait_for_selector("body[aria-busy=false]")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.wait()

    def click(self, name, within="body"):
        self.page.locator(within).get_by_role("button", name=name).first.click()
        self.wait()

    def card(self, id_):
        return self.page.locator(f'article[data-id="{id_}"]')


@pytest.fixture
def tab(browser, review):
    page, faults = browser.new_page(viewport={"width": 1366, "height": 768}), []
    page.set_default_timeout(15_000)
    expect.set_options(timeout=15_000)
    for event in ("pageerror", "dialog"):
        page.on(event, lambda fault: faults.append(fault))
    tab = Tab(page, review)
    yield tab
    page.close()
    tab.stop()
    assert not faults


def test_a_first_review_by_keyboard(here, tab, findings):
    page = tab.open()
    expect(page.locator("#focus-text")).to_have_text("The alarm shall sound <script>alert(1)</script>.")
    expect(tab.selected.locator("mark")).to_have_text(["Sound", "alarm"])
    for key, told in (("r", "Rejected"), ("u", "Undone: Rejected"), ("d", "Deferred"), ("u", "Undone: Deferred")):
        tab.press(key)
        expect(tab.message).to_have_text(f"{told} S2 ← T2")
    tab.press("a")
    expect(page.locator("#left")).to_contain_text("2 links")
    expect(tab.selected).not_to_contain_text("T2")

    tab.press("/", *"logs")
    expect(page.locator("article h3 b")).to_have_text(["T3"])
    tab.press("Enter", "t")
    expect(page.locator("#focus-text")).to_have_text("=1+1 logs the time.")
    tab.press("x", *"Derived", "Enter")
    expect(page.locator("#exemption")).to_contain_text("No parent by first")
    tab.press("g", *"T1", "Enter")
    expect(tab.focus).to_have_text("T1")
    assert findings() == set()


def test_no_slip_of_the_hand_decides_an_unread_or_settled_pair(here, tab, matrix, state):
    page = tab.open("focus=S2")
    box = tab.card("T2").get_by_role("button", name="Accept").bounding_box()
    page.mouse.move(box["x"] + 9, box["y"] + 9)
    for count in (1, 2):  # the second click comes after the next card has moved up
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        tab.wait()
    assert [ends for ends in matrix().decisions if ends[0] == "S2"] == [("S2", "T2")]

    tab.press("r", "r", "r")
    expect(tab.message).to_contain_text("No card is selected")
    assert [state("S2", target) for target in ("T1", "T2", "T3")] == ["rejected", "accepted", "rejected"]
    expect(page.locator("#advice")).to_contain_text("Move on")
    expect(page.locator("#focus-marks")).to_contain_text("finished")
    expect(page.locator("article")).to_have_count(1)
    expect(page.locator("[data-group=rejected] h2")).to_contain_text("Rejected (2)")


def test_a_returning_reviewer_finds_and_changes_earlier_work(here, tab, decide, state, findings):
    decide("no-parent", target="T3", rationale="Derived.")
    decide("reject", "S2", "T1", rationale="Not the bell.")
    decide("defer", "S2", "T2", rationale="Ask the supplier.")
    decide("accept", "S1", "T1", who="second", rationale="It cuts the motor.")
    page = tab.open()
    expect(page.locator("#notice")).to_contain_text("You left off at S2 ← T2")
    expect(page.locator("#notice")).to_contain_text("Others have made 1 decision since")

    tab.click("Deferred 1")
    expect(page.locator("#list b")).to_have_text(["S2"])
    expect(tab.selected).to_contain_text("Ask the supplier.")
    tab.press("a")
    assert state("S2", "T2") == "accepted"

    tab.click("History", "#menu")
    expect(page.locator("#history li")).to_have_count(5)
    expect(page.locator("#history li", has_text="Ask the supplier.")).to_contain_text("replaced")
    tab.click("S2 ← T1", "#history")
    expect(tab.selected).to_contain_text("Not the bell.")
    tab.click("Withdraw", "article[aria-current]")
    assert state("S2", "T1") is None

    tab.press("h")
    tab.click("T3", "#history")
    tab.press("/", *"S1", "Enter", "a")
    expect(page.locator("#search")).to_have_value("S1")
    expect(page.locator("#exemption")).to_contain_text("contradicts a link")
    assert findings() == {("contradiction", "S1", "T3")}
    tab.click("Withdraw “no parent”")
    assert findings() == set()


def test_reload_and_back_keep_the_place_and_next_passes_over_the_skipped(long_project, tab):
    page = tab.open()
    visited = []
    for _ in range(3):
        visited.append(tab.focus.inner_text())
        tab.press(*(["a"] if len(visited) > 1 else []), "n")
    assert len({*visited, tab.focus.inner_text()}) == 4
    expect(page.locator("#chosen")).to_contain_text("skipped")

    page.go_back()
    expect(tab.focus).to_have_text(visited[-1])
    tab.press("/", *"power", "Enter", "j")
    selected = tab.selected.get_attribute("data-id")
    page.reload()
    expect(tab.focus).to_have_text(visited[-1])
    expect(tab.selected).to_have_attribute("data-id", selected)
    expect(page.locator("#search")).to_have_value("power")

    tab.click("Show more (20 of 230 shown)")
    expect(page.locator("article")).to_have_count(40)
    tab.click("Show more (100 of 230 shown)")
    expect(page.locator("#list li")).to_have_count(230)


def test_a_stale_page_shows_the_colleagues_answer_before_it_takes_one(here, tab, decide, state):
    page = tab.open("focus=S2&selected=T2", follows_others=False)
    decide("reject", "S2", "T2", who="second", rationale="Another bell.")
    tab.press("Shift+A", *"Same bell", "Enter")
    expect(tab.message).to_contain_text("Not saved: second rejected it")
    expect(tab.card("T2").locator(".vote")).to_be_visible()
    assert state("S2", "T2") == "rejected"

    tab.press("Shift+A")
    expect(page.locator("#rationale")).to_have_value("Same bell")
    tab.press("Enter")
    expect(tab.card("T2")).to_contain_text("disputed")
    expect(tab.card("T2").locator("q")).to_have_text(["Another bell.", "Same bell"])


def test_a_revision_arrives_while_the_page_is_open(here, tab, decide, edit, state, matrix):
    decide("accept", "S2", "T2", rationale="The bell is the alarm.")
    decide("reject", "S1", "T2")
    page = tab.open("focus=S2")
    edit("software.csv", "Sound the alarm bell.,\n", '"Sound the alarm, then the horn.",\nT4,Count the litres.,\n')
    expect(page.locator("#notice")).to_contain_text("software: 1 added, 1 changed")
    card = tab.card("T2")
    expect(card).to_contain_text("suspect")
    expect(card.locator("del")).to_have_text(["bell"])
    expect(card.locator("ins")).to_have_text([", then the horn"])
    expect(card.locator("q")).to_have_text(["The bell is the alarm."])
    expect(tab.card("T4").locator(".badges")).to_contain_text("new")
    tab.click("Accept", 'article[data-id="T2"]')
    assert state("S2", "T2") == "accepted"
    assert [one.rationale for one in matrix().decisions["S2", "T2"]] == ["The bell is the alarm."]

    tab.click("Lapsed 1")
    expect(tab.focus).to_have_text("S1")
    expect(tab.selected).to_contain_text("Rejected by first")
    expect(tab.selected).to_contain_text("for the earlier text")

    edit("software.csv", "T1,Cut the pump motor.,S1\n", "")
    expect(page.locator("#dangling-count")).to_have_text("1 dangling")
    tab.press("o")
    tab.click("Drop", "#levels")
    expect(page.locator("#dangling-count")).to_be_hidden()


def test_a_mouse_gives_a_rationale_that_a_failed_save_keeps(here, tab, matrix):
    page = tab.open("focus=S2")
    tab.click("With a rationale…", 'article[data-id="T2"]')
    tab.click("Cancel")
    expect(page.locator("#dialog")).to_be_hidden()
    tab.click("With a rationale…", 'article[data-id="T2"]')
    page.fill("#rationale", "It rings.")
    port = tab.servers[0].server_port
    tab.stop()
    tab.click("Accept", "#dialog")
    expect(page.locator("#dialog-error")).to_contain_text("may not be saved")
    tab.serve("another", port)
    tab.click("Accept", "#dialog")
    expect(page.locator("#dialog-error")).to_contain_text("Open the address that it printed")
    tab.stop()
    tab.serve("token", port)
    tab.click("Accept", "#dialog")
    expect(page.locator("#dialog")).to_be_hidden()
    assert [one.rationale for one in matrix().decisions["S2", "T2"]] == ["It rings."]


def test_attributes_are_shown_and_filter_the_list(start, tab):
    start(
        ["ID,Text,Safety level", "S1,The pump shall stop.,SIL 2", "S2,The alarm shall sound.,SIL 4"],
        ["ID,Text,Status,Rationale", "T1,Sound the alarm bell.,Draft,It wakes the guard."],
    )
    page = tab.open()
    page.select_option("#attribute", label="SIL 2 (1)")
    expect(page.locator("#list b")).to_have_text(["S1"])
    expect(page.locator("#focus-details")).to_have_text("Safety level SIL 2")
    expect(tab.selected).to_contain_text("Status Draft")
    expect(tab.selected.locator(".notes")).to_have_text("Note: It wakes the guard.")
    tab.click("Safety level: SIL 2")
    expect(page.locator("#list b")).to_have_count(2)


def test_code_is_shown_as_code_with_its_place(code_project, tab, edit):
    page = tab.open("focus=SYS-2")
    expect(tab.selected.locator(".place")).to_have_text("pump.py, line 6")
    assert tab.selected.locator("pre").text_content() == "def sound_alarm(bell):\n    bell.ring(times=3)\n"
    expect(tab.selected.locator("pre .keyword")).to_have_text(["def"])
    expect(tab.card("pump.py::stop_pump")).to_contain_text("<b>at once</b>")
    tab.press("a")
    edit("src/pump.py", "times=3", "times=5")
    expect(tab.card("pump.py::sound_alarm").locator(".change pre ins")).to_have_text(["5"])
    page.select_option("#level", index=1)
    expect(page.locator("article h3 b")).to_have_text(["tests/test_pump.py::test_pump_stops"])


@pytest.mark.parametrize(("width", "scheme"), [(390, "dark"), (683, "light"), (1366, "dark")])
def test_it_is_readable_at_any_width_in_light_and_dark(here, tab, decide, edit, lowest_contrast, width, scheme):
    decide("accept", "S2", "T2", rationale="W" * 90)
    decide("reject", "S2", "T3")
    decide("defer", "S2", "T1")
    edit("software.csv", "bell", "horn")
    tab.page.set_viewport_size({"width": width, "height": 700})
    tab.page.emulate_media(color_scheme=scheme)
    page = tab.open("focus=S2")
    tab.click("Show", "[data-group=rejected]")
    assert lowest_contrast(page) >= 4.5
    for region in ("html", "#focus-body", "#candidates"):
        assert page.locator(region).evaluate("(one) => one.scrollWidth <= one.clientWidth")
    assert min(one.bounding_box()["width"] for one in (page.locator("#focus-text"), tab.selected)) > 340
    if width < 1366:
        tab.click("List")
    tab.click("S1", "#list")
    expect(tab.focus).to_have_text("S1")
    assert page.locator("nav").is_visible() == (width == 1366)


def test_a_finished_list_leads_to_the_work_that_is_left(here, tab, decide):
    for source in ("S1", "S2"):
        decide("reject", source, "T3")
    decide("reject", "S1", "T2")
    decide("reject", "S2", "T1")
    page = tab.open()
    expect(page.locator("#elsewhere")).to_be_hidden()
    tab.press("a")
    tab.click("Go on with software → system (1 open)")
    expect(tab.focus).to_have_text("T3")
    expect(page.locator("#elsewhere")).to_be_hidden()
    decide("no-parent", target="T1", rationale="It contradicts the link to S1.")
    tab.open("side=1&focus=T1")
    expect(page.locator("#advice")).to_have_text("Settle the problem that is shown above.")
