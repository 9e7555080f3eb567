import json
from pathlib import Path

import pytest

from tracedata.workspace.lookup import open_workspace
from tracefit.review.session import Review

SYSTEM = "ID,Title,Text\nS1,Stop,The pump shall stop.\nS2,,The alarm shall sound <script>alert(1)</script>.\n"
SOFTWARE = "ID,Text,Parent\nT1,Cut the pump motor.,S1\nT2,Sound the alarm bell.,\nT3,=1+1 logs the time.,\n"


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
