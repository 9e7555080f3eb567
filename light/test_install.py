"""`make test-light` runs this. It installs from the package index, so it is no part of `make test`."""

import os
import re
import subprocess
import tomllib
import venv
from pathlib import Path
from urllib.request import HTTPCookieProcessor, build_opener

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    venv.create(folder := tmp_path_factory.mktemp("light"), with_pip=True, symlinks=True)  # as `python -m venv` does
    install = ["install", "--quiet", "--no-compile", "--constraint", ROOT / "constraints.txt", ROOT / "light"]
    subprocess.run([folder / "bin" / "pip", *install], check=True)
    return folder


@pytest.fixture
def tracefit(environment, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TRACEFIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("PYTHONPATH", raising=False)

    def run(line, expect=0):
        done = subprocess.run([environment / "bin" / "tracefit", *line.split()], capture_output=True, text=True)
        assert done.returncode == expect, done.stderr
        return done.stdout + done.stderr

    return run


def test_it_is_the_same_release_with_fewer_libraries():
    whole, light = (tomllib.loads((ROOT / at / "pyproject.toml").read_text())["project"] for at in (".", "light"))
    assert light["version"] == whole["version"] + "+light"
    assert {*light["dependencies"]} < {*whole["dependencies"]}


def test_it_takes_under_500_mb_and_has_no_torch(environment):
    size = sum(os.lstat(path).st_size for path in environment.rglob("*"))
    assert size < 500e6
    assert not any(environment.glob("lib/*/site-packages/torch"))


def test_it_suggests_checks_and_reports(tracefit):
    tracefit("init example")
    assert "predicted links" in tracefit("suggest --explain -o links.xlsx")
    assert "Findings" in tracefit("check", expect=1)
    tracefit("report -o report.html")
    assert "SYS-01" in Path("report.html").read_text()


def test_it_serves_the_review_page(tracefit, environment):
    tracefit("init example")
    command = [environment / "bin" / "tracefit", "review", "--no-browser", "--reviewer", "a"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            address = next(found[0] for line in server.stdout if (found := re.search(r"http://127\.0\.0\.1\S+", line)))
            assert b"review.js" in build_opener(HTTPCookieProcessor()).open(address, timeout=60).read()
        finally:
            server.kill()


@pytest.mark.parametrize(
    "line",
    [
        "train --data example --model tiny-random --output run",
        "sweep run smoke --output sweep",
        "suggest example --method forest -o links.csv",
        "suggest example --model cross-encoder/ms-marco-MiniLM-L6-v2 -o links.csv",
    ],
)
def test_a_command_that_needs_more_says_what_to_install(tracefit, line):
    said = tracefit(line, expect=2)
    assert "pip install" in said.splitlines()[-1]
    assert "Traceback" not in said
