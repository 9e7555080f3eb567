"""Other people's scores in a sweep, and choosing data sets on the command line."""

import json

import pytest

import tracefit as library
from sweeps.configs.config import load_config
from sweeps.execution.worker import work_on
from sweeps.plan import Sweep
from sweeps.store.folder import SweepFolder


def metrics_of(config, folder):
    folder, units = SweepFolder(folder), Sweep(load_config(str(config))).units
    for unit in units:
        work_on(unit, folder)
    return [folder.record(unit.name)["metrics"] for unit in units]


def test_given_scores_get_the_splits_and_the_rule_that_the_method_itself_would(write_config, tmp_path):
    scores = library.suggest("example", method="vsm", no_links=True, all_pairs=True)
    scores.drop(columns="predicted").to_csv(tmp_path / "theirs.csv", index=False)
    methods = f'methods = [{{ name = "vsm" }}, {{ name = "theirs", scores = "{tmp_path}/theirs.csv" }}]'
    found = metrics_of(write_config("", methods, 'datasets = ["example"]\n'), tmp_path)
    assert found[:4] == found[4:]


def test_predicted_links_are_counted_as_evaluate_counts_them(write_config, tracefit, tmp_path):
    scores = library.suggest("example", method="vsm", no_links=True)
    scores[scores["predicted"] == 1][["source_id", "target_id"]].to_csv(path := tmp_path / "example.csv", index=False)
    methods = f'methods = [{{ name = "llm", scores = "{tmp_path}" }}]'
    folds = metrics_of(write_config("", methods, 'datasets = ["example"]\n'), tmp_path)
    whole = json.loads(tracefit("evaluate", "example", path, "--json").stdout)
    assert whole["true_positives"] + whole["false_positives"] == 75
    assert all(sum(fold[name] for fold in folds) == whole[name] for name in ("true_positives", "false_positives"))


def test_the_published_links_give_the_published_figures(shared, write_config, tmp_path, monkeypatch):
    monkeypatch.setenv("TRACEFIT_DATA", str(shared / "data"))
    head = 'datasets = ["gantt", "modis", "warc"]\nprotocols = ["cross-project"]\n'
    methods = f'methods = [{{ name = "LiSSA", scores = "{shared}/published/lissa-gpt-4o" }}]'
    found = metrics_of(write_config("", methods, head), tmp_path)
    assert [metrics["f2"] for metrics in found] == pytest.approx([0.556, 0.197, 0.616], abs=5e-4)


def test_a_dry_run_lists_the_units_of_the_chosen_data_sets(write_config, write_project, tracefit, tmp_path):
    other, folder = write_project(links="source_id,target_id\nS1,T1\n"), tmp_path / "out"
    head = f'datasets = ["example", "{other}"]\ncomplete = true\nprotocols = ["cross-project"]\n'
    config = write_config("", 'methods = [{ name = "linear-probe", model = "tiny-random" }]', head)
    (unit,) = tracefit("sweep", "run", config, "--output", folder, "--datasets", "example", "--dry-run").stdout.split()
    assert unit in tracefit("sweep", "run", config, "--output", folder, "--dry-run").stdout  # it is the same work
    assert not folder.exists()
    assert load_config("smoke", datasets=[str(other)]).datasets == [str(other)]


def test_scores_are_found_beside_the_config_or_else_in_the_working_folder(write_config, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = write_config("", 'methods = [{ name = "llm", scores = "llm.csv" }]')
    for folder in (tmp_path, config.parent):
        (folder / "llm.csv").touch()
        assert load_config(str(config)).methods[0].scores == str(folder / "llm.csv")
