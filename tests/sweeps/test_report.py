import json
import math
import os
import re
import shutil
import subprocess

import optuna
import pytest
from scipy import stats

from sweeps.report.significance import half_interval, holm, paired_p_value


def test_the_corrected_test_widens_the_plain_one_by_the_folds_overlap():
    differences = [0.05, -0.02, 0.11, 0.03, 0.08, 0.01, 0.04, 0.07]
    widening = math.sqrt(1 + 8 / 3)
    plain = stats.ttest_1samp(differences, 0)
    assert paired_p_value(differences, folds=4) == pytest.approx(2 * stats.t.sf(plain.statistic / widening, 7))
    interval = plain.confidence_interval()
    assert half_interval(differences, folds=4) == pytest.approx(widening * (interval.high - interval.low) / 2)
    assert paired_p_value([0.0] * 4, folds=4) == 1


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_each_folds_scores_give_its_row(reference, tracefit, results):
    rows = results(reference[1])
    for row, path in zip(rows, sorted((reference[1] / "scores").iterdir()), strict=True):
        measured = json.loads(tracefit("evaluate", "example", path, "--listed-only", "--json").stdout)
        assert measured == pytest.approx({name: float(row[name]) for name in measured})
    assert [row["fold"] for row in rows] == list("1234")


def test_optuna_dashboard_opens_the_studies(reference, results):
    from optuna_dashboard import wsgi
    from optuna_dashboard._storage_url import get_storage

    storage = get_storage(str(reference[1] / "studies.log"))
    request = {"REQUEST_METHOD": "GET", "PATH_INFO": "/api/studies", "wsgi.errors": None}
    listed = json.loads(b"".join(wsgi(storage)(request, lambda *_: None)))["study_summaries"]
    assert len(listed) == 4 * 2
    study = optuna.load_study(study_name="two-stage/example/pairs/seed 0/fold 3/stage 1", storage=storage)
    assert len(study.trials) == 4
    assert study.best_params == json.loads(results(reference[1])[2]["settings"])[0]


def test_one_missing_fold_withholds_the_mean(reference, tracefit, tmp_path):
    for name in ("folds", "logs"):
        shutil.copytree(reference[1] / name, tmp_path / name)
    shutil.copy(reference[1] / "sweep.json", tmp_path)
    assert "±" in tracefit("sweep", "report", "--output", tmp_path).stdout
    next((tmp_path / "folds").iterdir()).unlink()
    summary = tracefit("sweep", "report", "--output", tmp_path).stdout
    assert "3/4, 1 failed | – |" in summary
    assert "±" not in summary


def test_the_page_renders_alone_and_names_stay_text(plugin, write_config, tracefit, require, tmp_path):
    name = "=<script>a_b&$x$|"
    methods = (
        f"[[methods]]\nname = '{name}'\nmethod = 'overlap'\n[[methods]]\nname = 'overlap'\nsearch = [{{ cut = 0.3 }}]"
    )
    folder = tmp_path / "out"
    tracefit("sweep", "run", write_config("", methods, 'datasets = ["example"]\n'), "--output", folder)
    assert f"\n'{name}," in (folder / "results.csv").read_text()
    assert r"=\textless{}script\textgreater{}a\_b\&\$x\$\textbar{} &" in (folder / "report.tex").read_text()
    assert r"| =\<script\>a_b\&$x$\| |" in (folder / "report.md").read_text()

    require(browser := shutil.which("chromium"), "Chromium")
    quiet = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
    quiet += " --no-sandbox" if os.geteuid() == 0 else ""
    command = [browser, *quiet.split(), f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom", folder / "report.html"]
    page = subprocess.run(command, check=True, capture_output=True, text=True, timeout=100).stdout
    assert "<script" not in page
    assert "<td>=&lt;script&gt;a_b&amp;$x$|</td>" in page
    assert re.findall(r'(?:src|href)="([^,"]*)', page) == ["data:image/svg+xml;base64"]
    assert all(f"<h3>{title}</h3>" in page for title in ("Gains", "Seeds", "Confusion counts", "Settings chosen"))
