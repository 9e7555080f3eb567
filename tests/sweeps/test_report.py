import base64
import json
import os
import re
import shutil
import subprocess

import numpy as np
import optuna
import pytest

from sweeps.report.archive import write_results
from sweeps.report.results import CONFUSION, METRIC_NAMES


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
    assert "two-stage has F2" in tracefit("sweep", "report", "--output", tmp_path).stdout
    next((tmp_path / "folds").iterdir()).unlink()
    summary = tracefit("sweep", "report", "--output", tmp_path).stdout
    assert "3/4, 1 failed | – |" in summary
    assert "no method has a result for every fold" in summary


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
    assert re.findall(r'(?:src|href)="([^,"#]+)', page) == ["data:image/svg+xml;base64"]
    assert all(f"<h3>{title}</h3>" in page for title in ("Gains", "Seeds", "Confusion counts", "Settings chosen"))
    assert "Training loss" not in base64.b64decode(re.search('base64,([^"]*)', page)[1]).decode()


def test_results_csv_alone_gives_the_same_tables(reference, tracefit, tmp_path):
    shutil.copy(reference[1] / "results.csv", tmp_path)
    whole, rebuilt = (tracefit("sweep", "report", "--output", folder).stdout for folder in (reference[1], tmp_path))
    assert whole.partition("Under the pairs")[2] == rebuilt.partition("Under the pairs")[2] != ""
    assert "| part MAP |" in whole


def test_a_papers_table_names_the_one_model_in_its_caption(tracefit, root, tmp_path):
    shutil.copy(root / "benchmarks" / "results" / "cm1-bert-fixed" / "results.csv", tmp_path)
    tracefit("sweep", "report", "--output", tmp_path)
    caption, _, body = (tmp_path / "paper" / "summary.tex").read_text().partition(r"\toprule")
    assert "Model: google-bert/bert-base-uncased. Folds: 4/4." in caption
    assert r"two-stage & 0.183 & 0.604 & 0.275 & \textbf{0.401} &" in body


def compile_tables(folder, require):
    """The tables as a paper would take them in. None may stick out of the page or share a label."""
    require(shutil.which("pdflatex"), "pdflatex")
    inputs = "".join(rf"\input{{{path}}}\clearpage" for path in sorted(folder.glob("**/paper/*.tex")))
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}"
    (folder / "paper.tex").write_text(rf"{preamble}\begin{{document}}{inputs}\end{{document}}")
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=folder, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert not re.search(r"Overfull|too large", done.stdout), done.stdout
    labels = re.findall(r"newlabel\{(.*?)\}", (folder / "paper.aux").read_text(errors="replace"))
    assert len(set(labels)) == inputs.count("input") > 0


def test_every_committed_result_rebuilds_its_report_and_compiles(root, tracefit, require, tmp_path):
    shutil.copytree(root / "benchmarks" / "results", tmp_path, dirs_exist_ok=True)
    for folder in [*tmp_path.iterdir()]:
        assert "no method has a result" not in tracefit("sweep", "report", "--output", folder).stdout
    compile_tables(tmp_path, require)


def finished_fold(method, dataset, value, **counts):
    return (
        {"method": method, "dataset": f"set{dataset}", "protocol": "cross-project", "seed": 0, "fold": 1}
        | {"status": "done", "trials": [], "settings": [], "rule": {"kind": "threshold", "value": 1}}
        | {"metrics": dict.fromkeys((*METRIC_NAMES, *CONFUSION), value) | counts, "oracle": {"f1": 1, "f2": 1}}
    )


def test_the_verdict_says_when_it_has_too_few_families_and_names_a_method_that_calls_all_a_link(tracefit, tmp_path):
    greedy = [finished_fold("greedy", at, 0.6, true_negatives=0, false_negatives=at // 2) for at in range(5)]
    write_results(tmp_path, greedy + [finished_fold("careful", at, 0.1 * at + 0.1) for at in range(5)])
    summary = tracefit("sweep", "report", "--output", tmp_path).stdout
    assert "It takes 6 families to tell two methods apart (Wilcoxon test over 5 families, p = 0.062)" in summary
    assert "every pair a link, or none: greedy in 2 of 5." in summary


@pytest.mark.filterwarnings("ignore:Glyph")
def test_a_large_sweep_gets_a_verdict_and_a_few_tables_that_fit(tracefit, require, tmp_path):
    random, methods = np.random.default_rng(0), [f"Größe_{at} & 温度 ő [50%] with a long name" for at in range(11)]
    folds = [
        finished_fold(method, dataset, random.random() / 2 + (method == methods[3]) / 2)
        for dataset in range(45)
        for method in methods
    ]
    write_results(tmp_path, folds)
    verdict = next(
        line for line in tracefit("sweep", "report", "--output", tmp_path).stdout.split("\n") if "Under" in line
    )
    assert verdict.startswith(r"Under the cross-project protocol, Größe_3 ")
    assert verdict.endswith(r"beyond noise (Friedman test over 45 families, p \< 0.001).")
    parts = [f"cross-project-by-dataset-{number}.tex" for number in range(1, 5)]
    assert sorted(path.name for path in tmp_path.glob("paper/*")) == [*parts, "cross-project-ranks.pdf", "summary.tex"]
    compile_tables(tmp_path, require)
