"""Whole training runs, as users start them."""

import csv
import json
import subprocess
import sys

import numpy as np
import pytest
from filelock import FileLock
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from tracerank.machine import usable_cores
from tracetrain.hardware import cpu_has_bf16

TINY = ("--model", "tiny-random", "--max-length", "32")
RUN = ("--data", "example", *TINY, "--fold", "1/4")


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def unbroken(tracefit, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    result = tracefit("train", *RUN, "--output", folder, "--report-to", "tensorboard")
    assert json.loads(result.stdout) == json.loads((folder / "metrics.json").read_text())
    return folder


def test_plain_transformers_gives_the_same_scores(unbroken, example):
    model, tokenizer = (
        AutoModelForSequenceClassification.from_pretrained(unbroken),
        AutoTokenizer.from_pretrained(unbroken),
    )
    scored = rows(unbroken / "scores.csv")
    sources = [example.sources.texts[example.sources.positions[row["source_id"]]] for row in scored]
    targets = [example.targets.texts[example.targets.positions[row["target_id"]]] for row in scored]
    logits = model(**tokenizer(sources, targets, truncation=True, padding=True, return_tensors="pt")).logits
    assert len(scored) == 438
    np.testing.assert_allclose([float(row["score"]) for row in scored], logits.softmax(1)[:, 1].detach(), atol=2e-7)


def test_the_runs_metrics_are_what_evaluate_finds(unbroken, tracefit):
    measured = json.loads(tracefit("evaluate", "example", unbroken / "scores.csv", "--listed-only", "--json").stdout)
    assert measured == pytest.approx(json.loads((unbroken / "metrics.json").read_text()))


def test_curves_reach_the_file_and_the_logger(unbroken):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    for stage, steps, epochs in (("1", 123, 3), ("2", 41, 1)):
        names = [row["name"] for row in rows(unbroken / "curves.csv") if row["stage"] == stage]
        assert (names.count("loss"), names.count("eval_f2")) == (steps, epochs)
        events = EventAccumulator(str(next((unbroken / f"stage-{stage}").rglob("events.*")))).Reload()
        assert (len(events.Scalars("train/loss")), len(events.Scalars("eval/f2"))) == (steps, epochs)


def test_a_run_killed_in_each_stage_equals_an_unbroken_one(unbroken, root, tracefit, kill_when, tmp_path):
    script = [sys.executable, root / "train" / "two_stage.py", *RUN, "--output", tmp_path, "--checkpoint-seconds", "0"]
    kill_when(script, tmp_path, "stage-1/checkpoint-5[0-9]/whole")
    (torn := tmp_path / "stage-1" / "checkpoint-120").mkdir()
    (torn / "model.safetensors").write_bytes(b"torn")
    kill_when(script, tmp_path, "stage-2/checkpoint-1[0-9]/whole")
    result = tracefit("train", *RUN, "--output", tmp_path)
    assert "Stage 1 is already done" in result.stderr
    assert "Resuming from" in result.stderr
    for name in ("model.safetensors", "scores.csv", "metrics.json", "curves.csv"):
        assert (tmp_path / name).read_bytes() == (unbroken / name).read_bytes(), name
    assert not [path for path in tmp_path.iterdir() if path.is_dir()]


def test_two_ranks_resume_and_match_one_process(encoder, root, tracefit, kill_when, tmp_path, loopback_only):
    (recipe := tmp_path / "recipe.toml").write_text(
        '[[stages]]\nlayers = "2-3"\nlearning_rate = 1e-4\nepochs = 2\nbatch_size = 160\n'
    )
    run = ["--data", "example", "--model", encoder().name, "--max-length", "24", "--fold", "2/3", "--recipe", recipe]
    run += ["--precision", "fp32"]
    tracefit("train", *run, "--output", tmp_path / "one")
    launch = [*loopback_only, sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes=2"]
    launch += ["--main_process_ip=127.0.0.1", root / "train" / "fine_tune.py", *run, "--output", tmp_path / "two"]
    kill_when([*launch, "--checkpoint-seconds", "0"], tmp_path / "two", "stage-1/checkpoint-[89]/whole")
    resumed = subprocess.run(launch, check=True, capture_output=True, text=True, timeout=200)
    assert resumed.stderr.count("Resuming from") == 1
    assert json.loads((tmp_path / "two" / "run.json").read_text())["processes"] == 2
    one, two = (
        {(r["source_id"], r["target_id"]): float(r["score"]) for r in rows(tmp_path / n / "scores.csv")}
        for n in ("one", "two")
    )
    assert two == pytest.approx(one, abs=1e-5)


def test_bf16_is_the_default_where_the_cpu_has_it_and_stays_close_to_fp32(unbroken, command, tmp_path):
    default, other = ("bf16", "fp32") if cpu_has_bf16() else ("fp32", "bf16")
    assert json.loads((unbroken / "run.json").read_text())["precision"] == default
    done = subprocess.run([command, "train", *RUN, "--precision", other, "--output", tmp_path], capture_output=True)
    assert done.returncode == 0, done.stderr
    assert done.stderr.splitlines()[-1].startswith(b"Saved the model"), done.stderr
    one, two = (
        [float(r["value"]) for r in rows(f / "curves.csv") if r["name"] == "loss"] for f in (tmp_path, unbroken)
    )
    assert one != two
    assert one == pytest.approx(two, abs=0.02)


def test_a_finished_run_is_left_as_it_is(unbroken, tracefit, refused):
    before = contents(unbroken)
    assert "already holds this run" in tracefit("train", *RUN, "--output", unbroken).stderr
    assert "different run (other data, seed)" in refused("train", *RUN, "--seed", 1, "--output", unbroken)
    assert "different run (other recipe)" in refused("train", *RUN, "--recipe", "standard", "--output", unbroken)
    assert contents(unbroken) == before


def test_a_folder_in_other_use_is_refused(refused, tmp_path):
    with FileLock(tmp_path / ".lock"):
        assert "Another process is training" in refused("train", *RUN, "--output", tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    assert "not from a training run" in refused("train", *RUN, "--output", tmp_path)


def test_an_incomplete_matrix_says_what_it_presumes(tracefit, root, tmp_path):
    run = ("train", "--data", root / "examples" / "level-crossing", *TINY, "--recipe", "linear-probe")
    assert "non-links are presumed" in tracefit(*run, "--output", tmp_path / "a").stderr
    complete = tracefit(*run, "--complete", "--output", tmp_path / "b").stderr
    assert "training on 1750 pairs" in complete
    assert "presumed" not in complete


STAGE = "[[stages]]\nlearning_rate = 1e-4\nepochs = 1\n"


@pytest.mark.parametrize(
    ("files", "recipe", "options", "message"),
    [
        ({"links": None}, STAGE, (), "has no links to learn from"),
        ({"links": "source_id,target_id\nS1,T9\n"}, STAGE, (), "'T9' is in no given file"),
        ({}, STAGE, ("--fold", "1/4"), "2 links cannot fill 4 folds"),
        ({}, STAGE, ("--fold", "0/2"), "names no fold"),
        ({}, STAGE, ("--model", "./nowhere"), "no such model folder"),
        ({}, STAGE, ("--max-length", "600"), "cannot read 600 tokens"),
        ({}, STAGE, ("--report-to", "nothing"), "no such logger"),
        ({}, STAGE, ("--precision", "fp16"), "needs a GPU"),
        ({}, STAGE, ("--recipe", "three-stage"), "is not a recipe"),
        ({}, STAGE.replace("epochs", "epoch"), (), "unknown key 'epoch' (stages 1 epoch). Did you mean 'epochs'?"),
        ({}, STAGE + 'layers = "3-4"', (), "has layers 1-3"),
        ({}, STAGE + 'layers = "upper"', (), "stages 1 layers: write"),
        ({}, "format = 2\n" + STAGE, (), "format"),
        ({}, "[[stages", (), "not valid TOML"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(refused, write_project, tmp_path, files, recipe, options, message):
    (tmp_path / "recipe.toml").write_text(recipe)
    arguments = ("--data", write_project(**files), *TINY, "--recipe", tmp_path / "recipe.toml", *options)
    assert message in refused("train", *arguments, "--output", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_world_size_that_nobody_joined_is_refused(unbroken, refused, tmp_path, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert "WORLD_SIZE is 2" in refused("train", *RUN, "--output", tmp_path / "out")


def test_divergence_is_an_error_and_not_a_model(tracefit, tmp_path):
    (recipe := tmp_path / "recipe.toml").write_text('[[stages]]\nlayers = "all"\nlearning_rate = 1e30\nepochs = 1\n')
    assert "diverged" in tracefit("train", *RUN, "--recipe", recipe, "--output", tmp_path / "out", expect=2).stderr
    assert not (tmp_path / "out" / "config.json").exists()


def test_accelerate_launch_does_not_leave_cores_idle(tmp_path):
    (script := tmp_path / "threads.py").write_text(
        "import torch; from tracetrain.hardware import use_threads; use_threads(None); print(torch.get_num_threads())"
    )
    launch = [sys.executable, "-m", "accelerate.commands.launch", script]
    assert int(subprocess.check_output(launch)) == usable_cores()
