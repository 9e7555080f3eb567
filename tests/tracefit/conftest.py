import json
import shutil
from pathlib import Path

import pytest

from tracedata.workspace.lookup import open_workspace
from tracefit.review.session import Review

SYSTEM = "ID,Title,Text\nS1,Stop,The pump shall stop.\nS2,,The alarm shall sound <script>alert(1)</script>.\n"
SOFTWARE = "ID,Text,Parent\nT1,Cut the pump motor.,S1\nT2,Sound the alarm bell.,\nT3,=1+1 logs the time.,\n"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
LOWEST_CONTRAST = """() => {
  const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const luminance = (colour) => channels(colour).slice(0, 3).map((value) => value / 255)
    .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4))
    .reduce((sum, value, at) => sum + value * [0.2126, 0.7152, 0.0722][at], 0.05);
  const behind = (element) => {
    const { backgroundColor, opacity } = getComputedStyle(element);
    if (opacity < 1) throw new Error("faded text");
    return channels(backgroundColor)[3] === 0 ? behind(element.parentElement) : backgroundColor;
  };
  const hasText = (element) => [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  const shown = [...document.querySelectorAll("body *")].filter((one) => hasText(one) && one.offsetParent);
  return Math.min(...shown.map((one) => {
    const ratio = luminance(getComputedStyle(one).color) / luminance(behind(one));
    return Math.max(ratio, 1 / ratio);
  }));
}"""


@pytest.fixture(scope="module")
def browser(require):
    from playwright.sync_api import sync_playwright

    require(path := shutil.which("chromium"), "Chromium")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def lowest_contrast():
    """Of all the text that a page shows."""
    return lambda page: page.evaluate(LOWEST_CONTRAST)


@pytest.fixture
def here(tmp_path, monkeypatch, tracefit):
    """A project of two exports, initialised in the working folder."""
    monkeypatch.chdir(tmp_path)
    Path("system.csv").write_text(SYSTEM)
    Path("software.csv").write_text(SOFTWARE)
    tracefit("init", "system.csv", "software.csv", "--reviewer", "importer")
    return tmp_path


@pytest.fixture
def review(tiny_encoder):
    return lambda who="first": Review(open_workspace([]), None, who, tiny_encoder)


@pytest.fixture
def decide(review):
    def run(action, source=None, target=None, who="first", rationale=""):
        own = review(who)
        return own.decide(own.levels[0], action, (source, target), rationale)

    return run


@pytest.fixture
def findings(tracefit):
    """What `check` finds, as (kind, source, target)."""
    from typer.testing import CliRunner

    from tracefit.cli import app

    def run(*arguments):
        result = CliRunner().invoke(app, ["check", "--json", *arguments], catch_exceptions=False)
        found = {(one["kind"], one["source"], one["target"]) for one in json.loads(result.stdout)["findings"]}
        assert result.exit_code == bool(found)
        return found

    return run


@pytest.fixture
def edit():
    def run(name, old, new):
        text = Path(name).read_text()
        assert old in text
        Path(name).write_text(text.replace(old, new))

    return run
