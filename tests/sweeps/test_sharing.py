"""Isolation and exact sharing, with a real model whose dropout is on."""

from dataclasses import replace

import numpy as np
import pytest

from sweeps.configs.config import load_config
from sweeps.execution.worker import solve
from sweeps.execution.workload import check_units
from sweeps.plan import Sweep
from sweeps.protocols import assign_parts, fold_from_parts
from sweeps.store.fit_job import FitJob
from sweeps.store.fits import FitCache
from sweeps.store.folder import SweepFolder
from tracedata.pairs import Labels
from tracedata.support.errors import UserError
from tracerank.method import Task
from tracetrain.fast.frozen_cache import shared_cache


@pytest.fixture
def jobs(monkeypatch):
    """Every training run that is made."""
    made, run = [], FitJob.run
    monkeypatch.setattr(FitJob, "run", lambda job: (made.append(job), run(job)))
    return made


def sweep_of(config):
    return Sweep(load_config(str(config)))


def fits_in(unit, path):
    return FitCache(unit.store(SweepFolder(path)))


@pytest.mark.parametrize("protocol", ["pairs", "new-sources", "missing-links"])
def test_flipping_the_test_labels_changes_no_choice_and_no_score(write_config, tmp_path, protocol):
    unit = sweep_of(write_config('folds = 3\nobjective = "average_precision"')).units[0]
    labels, outcomes = unit.dataset.labels, []
    parts = assign_parts(protocol, labels, 3, seed=0)
    for name, flip in (("true", False), ("flipped", parts <= 0)):
        whole = Task(unit.dataset.project.texts, Labels(labels.pairs, labels.is_link ^ flip))
        fold = fold_from_parts(protocol, whole, parts, 0)
        outcomes.append(solve(unit, fold, fits_in(unit, tmp_path / name)))
    true, flipped = outcomes
    assert len({trial["values"][0] for trial in true.record["trials"]}) > 1
    assert (true.record["trials"], true.record["settings"]) == (flipped.record["trials"], flipped.record["settings"])
    assert np.array_equal(true.scored.scores, flipped.scored.scores)
    assert true.record["metrics"] != flipped.record["metrics"]


def test_sharing_changes_no_score_and_trains_nothing_twice(write_config, tmp_path, jobs):
    sweep = sweep_of(write_config())
    outcomes = [solve(unit, unit.make_fold(), fits_in(unit, tmp_path)) for unit in sweep.units]
    keys = [key for job in jobs for key in job.keys.values()]
    assert len(keys) == len(set(keys))
    assert sum(job.method.stage_count == 1 and job.to_score is not None for job in jobs) == 6 * 2
    assert len(jobs) <= check_units(sweep.units).fits == 6 * 2 + 12 * 2 + 4 * 2

    made, unit = len(jobs), sweep.units[-1]
    fold, fits = unit.make_fold(), fits_in(unit, tmp_path)
    assert unit.build([]).files.config["hidden_dropout_prob"] > 0
    winner = outcomes[-1].record["settings"][0]
    methods = [unit.build([point]).first_stages(1) for point in unit.method.space(0).grid()]
    methods += [unit.build([winner, point]) for point in unit.method.space(1).grid()]
    cases = [(method, fold.inner[0]) for method in methods] + [
        (unit.build(outcomes[-1].record["settings"]), fold.outer)
    ]
    for method, split in cases:
        shared_cache.cache_clear()
        alone = method.fit(split.task).score(split.truth.pairs)
        np.testing.assert_allclose(fits.scores(method, split)[0].scores, alone.scores, atol=1e-6)
    assert len(jobs) == made


def test_epochs_are_not_read_off_a_decaying_schedule(write_config, tmp_path, jobs):
    methods = '[[methods]]\nname = "linear-probe"\nsearch = [{ epochs = [1, 2], schedule = "linear" }]'
    unit = sweep_of(write_config("folds = 2", methods)).units[0]
    solve(unit, unit.make_fold(), fits_in(unit, tmp_path))
    assert [list(job.keys) for job in jobs[:4]] == [[1], [1], [2], [2]]


def test_a_small_disk_budget_holds_and_changes_no_score(write_config, tmp_path):
    unit, sizes = sweep_of(write_config("folds = 2")).units[0], []
    roomy = solve(unit, unit.make_fold(), fits_in(unit, tmp_path / "roomy"))
    store = replace(unit.store(SweepFolder(tmp_path / "tight")), disk_budget_gb=1e-4)

    def size(name):
        return sum(path.stat().st_size for path in (tmp_path / name / "weights").iterdir())

    tight = solve(unit, unit.make_fold(), FitCache(store), lambda: sizes.append(size("tight")))
    assert 0 < max(sizes) <= 100_000 < size("roomy")
    np.testing.assert_allclose(tight.scored.scores, roomy.scored.scores, atol=1e-6)
    with pytest.raises(UserError, match="Raise disk_budget_gb"):
        store.write_weights("large", bytes(100_001))


def test_a_diverged_trial_is_recorded_and_passed_over(write_config, tmp_path):
    methods = '[[methods]]\nname = "standard"\nsearch = [{ learning_rate = [1e30, 1e-4], epochs = [1, 2] }]'
    unit = sweep_of(write_config("folds = 2", methods)).units[0]
    record = solve(unit, unit.make_fold(), fits_in(unit, tmp_path)).record
    assert [trial["outcome"] for trial in record["trials"]] == ["diverged"] * 2 + ["complete"] * 2
    assert record["settings"][0]["learning_rate"] == 1e-4


def test_torchs_failed_allocation_counts_as_out_of_memory():
    import torch

    from tracetrain.hardware import out_of_memory_as_memory_error

    with pytest.raises(MemoryError), out_of_memory_as_memory_error():
        torch.empty(2**50)


def test_fine_tuning_learns_from_other_projects(write_config, write_project, tmp_path):
    head = f'datasets = ["example", "{write_project()}"]\ncomplete = true\nmodel = "tiny-random"\nmax_length = 24\n'
    unit = sweep_of(write_config('protocols = ["cross-project"]', '[[methods]]\nname = "linear-probe"', head)).units[1]
    outcome = solve(unit, unit.make_fold(), fits_in(unit, tmp_path / "out"))
    assert (len(outcome.scored.scores), len(outcome.record["losses"][0])) == (6, 3 * (1750 // 32))
