"""The real command, in a real browser."""

import http.client
import json
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from tracedata.decisions.log import DecisionLog

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture
def server(here, command, tiny_encoder):
    line = [command, "review", "--no-browser", "--reviewer", "first", "--encoder", tiny_encoder]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        yield process, process.stdout.readline().strip()
        process.kill()


@pytest.fixture
def page(require):
    require(path := shutil.which("chromium"), "Chromium")
    with sync_playwright() as driver:
        page, faults = driver.chromium.launch(executable_path=path, args=QUIET).new_page(), []
        for event in ("pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(fault))
        yield page
        assert not faults


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def test_from_two_exports_to_a_report(server, page, tracefit, findings):
    process, address = server
    page.goto(address)
    selected, message = page.locator("article[aria-current]"), page.locator("#message")
    expect(page.locator("#focus-text")).to_have_text("The alarm shall sound <script>alert(1)</script>.")
    expect(selected.locator("mark")).to_have_text(["Sound", "alarm"])
    for key, told in (("r", "Rejected"), ("u", "Undone: Rejected"), ("d", "Deferred"), ("u", "Undone: Deferred")):
        press(page, key)
        expect(message).to_have_text(f"{told} S2 ← T2")
    press(page, "a")
    expect(page.locator("#left")).to_contain_text("2 links")
    expect(selected).not_to_contain_text("T2")

    press(page, "/", *"logs")
    expect(page.locator("article h2 b")).to_have_text(["T3"])
    press(page, "Enter", "t")
    expect(page.locator("#focus-text")).to_have_text("=1+1 logs the time.")
    press(page, "x", *"Derived", "Enter")
    expect(page.locator("#exemption")).to_have_text("No parent: Derived (first)")
    press(page, "g", *"T1", "Enter")
    expect(page.locator("#focus-id")).to_have_text("T1")

    process.kill()
    process.wait()
    press(page, "a")
    expect(message).to_contain_text("may not be saved")
    assert findings() == set()
    tracefit("report", "-o", "report.html")
    page.goto(Path("report.html").resolve().as_uri())
    page.fill("#filter", "s2")
    impact = page.locator("section", has=page.locator("h2", has_text="Impact"))
    expect(impact.locator("tbody tr:visible td:nth-child(2)")).to_have_text(["S2", "T2"])
    expect(page.locator("p", has_text="2 links")).to_contain_text("No findings")


def test_it_answers_only_its_own_page(server, here):
    process, address = server
    place = urlsplit(address)
    assert [one.laddr.ip for one in psutil.Process(process.pid).net_connections() if one.status == "LISTEN"] in (
        ["127.0.0.1"],
        ["127.0.0.1"] * 2,
    )

    def status(path, body=None, **headers):
        connection = http.client.HTTPConnection(place.netloc)
        headers = {"Content-Type": "application/json", **{key.replace("_", "-"): one for key, one in headers.items()}}
        connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
        return connection.getresponse().status

    answer, step = {"action": "accept", "ends": ["S2", "T2"]}, place.path + "step"
    assert [status(path) for path in ("/", "/wrong/", "/review.js", place.path)] == [403, 403, 403, 200]
    assert status("/wrong/step", answer) == 403
    for header in ({"Origin": "http://example.com"}, {"Host": "example.com"}, {"Sec_Fetch_Site": "same-site"}):
        assert status(step, answer, **header) == 403
    assert status(step, answer, Content_Type="text/plain") == 415
    assert status(step, {**answer, "ends": ["S2", "T9"]}) == status(step, {"action": "accept"}) == 400
    assert len(DecisionLog(here).read()) == 1
    assert status(step, answer) == 200
    assert DecisionLog(here).read()[-1].model_dump().items() >= {"who": "first", "method": "ranker"}.items()
