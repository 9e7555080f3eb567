"""The default method, through `suggest`, `refit` and Python."""

import json
import os
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from huggingface_hub.constants import HF_HUB_CACHE

import tracefit as api
from tracerank.rerank import second_pass


@pytest.fixture
def example(root, tmp_path):
    return shutil.copytree(root / "examples" / "level-crossing", tmp_path / "example")


@pytest.fixture
def suggest(tracefit, tiny_encoder, tmp_path):
    def run(*arguments):
        result = tracefit("suggest", *arguments, "--encoder", tiny_encoder, "-o", tmp_path / "out.csv")
        return pd.read_csv(tmp_path / "out.csv", keep_default_na=False), result.stderr

    return run


def test_renaming_every_id_changes_no_score(suggest, example):
    (example / "links.csv").write_text("".join((example / "links.csv").read_text().splitlines(True)[:30]))
    before, _ = suggest(example, "--all")
    ids = [id_ for side in ("sources", "targets") for id_ in pd.read_csv(example / f"{side}.csv")["id"]]
    names = {id_: f"X{(37 * at) % 101}" for at, id_ in enumerate(ids)}
    for path in example.glob("*.csv"):
        pd.read_csv(path).replace(names).to_csv(path, index=False)
    assert suggest(example, "--all")[0].equals(before.replace(names))


def test_the_cut_follows_the_goal(suggest):
    counts = [
        suggest("example", "--no-links", "--cut", cut)[0]["predicted"].sum() for cut in ("f1", "f2", "recall:0.95")
    ]
    assert 0 < counts[0] < counts[1] < counts[2]


def test_python_gives_what_the_command_writes(suggest, example, tiny_encoder):
    frames = [pd.read_csv(example / f"{name}.csv") for name in ("sources", "targets", "links")]
    written, _ = suggest(example, "--explain")
    assert list(written)[5:] == ["shared_terms", "source_sentence", "target_sentence", "resembles"]
    for inputs in ([frames[0].set_index("id"), example / "targets.csv", frames[2]], frames, [example]):
        pd.testing.assert_frame_equal(api.suggest(*inputs, encoder=tiny_encoder, explain=True), written)
    with pytest.raises(api.UserError, match="the targets frame has no column of ids"):
        api.suggest(frames[0], pd.DataFrame({"text": ["Barrier motor", "Road lamp"]}))


def test_python_takes_the_commands_other_options(suggest, example, tiny_encoder, write_project):
    other = write_project()
    options = {"method": "embedding", "rule": "top-n", "train_on": [other], "link_field": "none"}
    written, _ = suggest(
        example, "--method", "embedding", "--rule", "top-n", "--train-on", other, "--link-field", "none"
    )
    pd.testing.assert_frame_equal(api.suggest(example, encoder=tiny_encoder, **options), written)
    with pytest.raises(api.UserError, match="'best' is not a rule"):
        api.suggest(example, rule="best")


@pytest.mark.downloads
def test_files_that_do_not_belong_together_are_pointed_out(tracefit, example, tmp_path):
    assert "much alike" not in tracefit("suggest", example, "-o", tmp_path / "out.csv").stderr
    foods = ("bread", "soup", "rice", "cake", "fish")
    (other := tmp_path / "menu.csv").write_text(
        "id,text\n" + "".join(f"{food},Cook the {food} in time.\n" for food in foods)
    )
    assert "much alike" in tracefit("suggest", example / "sources.csv", other, "-o", tmp_path / "out.csv").stderr


def test_a_users_own_train_py_is_not_run(tiny_encoder, tmp_path):
    (tmp_path / "train.py").write_text("raise SystemExit('mine')")
    for arguments in (
        ["-m", "tracefit", "--version"],
        ["-c", f"import tracefit; tracefit.suggest('example', encoder={tiny_encoder!r})"],
    ):
        subprocess.run([sys.executable, *arguments], cwd=tmp_path, check=True)


def test_csv_is_not_written_under_another_formats_name(refused, tmp_path):
    assert "name a .csv or .xlsx" in refused("suggest", "example", "-o", tmp_path / "out.json")


def test_refitted_weights_are_used_and_own_up_to_their_projects(
    tracefit, refused, suggest, example, tiny_encoder, tmp_path
):
    tracefit("refit", "example", "--encoder", tiny_encoder, "-o", weights := tmp_path / "weights.json")
    (shipped, quiet), (own, said) = suggest(example, "--no-links"), suggest(example, "--no-links", "--weights", weights)
    assert "no fair test" in said
    assert "no fair test" not in quiet
    assert not own.equals(shipped)
    assert str(tmp_path) not in weights.read_text()
    weights.write_text(json.dumps({**json.loads(weights.read_text()), "texts": {}}))
    assert "tracefit refit" in refused(
        "suggest", example, "--encoder", tiny_encoder, "--weights", weights, "-o", tmp_path / "x"
    )


def test_a_checkpoint_reads_only_candidates_of_a_large_project(tracefit, suggest, tmp_path, monkeypatch):
    model = tmp_path / "model"
    tracefit("train", "--data", "example", "--model", "tiny-random", "--recipe", "linear-probe", "--output", model)
    monkeypatch.setattr(second_pass, "READS_ALL_UP_TO", 1000)
    read = re.search(r"only the best (\d+) candidates, of 1,750", suggest("example", "--model", model)[1])
    assert 25 * 20 <= int(read[1]) <= 25 * 20 + 70 * 3
    alone, both = (suggest("example", "--all", "--method", "ranker", *more)[0] for more in ([], ["--model", model]))
    assert both["score"].sum() == pytest.approx(alone["score"].sum(), rel=1e-3)
    assert not both["target_id"].equals(alone["target_id"])


def test_a_sweep_fits_its_own_weights(tracefit, tiny_encoder, write_project, tmp_path, monkeypatch):
    from sweeps.configs.config import load_config
    from sweeps.plan import Sweep

    config = (
        f'datasets = ["example", "{write_project()}"]\ncomplete = true\nmodel = "{tiny_encoder}"\nshuffle_rows = true\n'
    )
    (path := tmp_path / "sweep.toml").write_text(config + 'methods = [{ name = "ranker", datasets = ["example"] }]')
    unit = Sweep(load_config(str(path))).units[0]
    assert unit.build([]).weights is None
    assert [len(other.texts.sources) for other in unit.make_fold().outer.task.others] == [2]
    assert "4/4" in tracefit("sweep", "run", path, "--output", tmp_path / "sweep").stdout


def test_every_pair_known_is_a_clear_message(refused, write_project, tmp_path):
    folder = write_project(sources="id,text\nS1,Stop.\n", targets="id,text\nT1,Cut.\n", links="high,low\nS1,T1\n")
    assert "Every pair is already known" in refused("suggest", folder, "-o", tmp_path / "out.csv")


@pytest.mark.downloads
def test_with_the_model_cached_it_needs_no_network_and_no_torch(tracefit, tmp_path, loopback_only):
    tracefit("suggest", "example", "-o", tmp_path / "first.csv")
    code = (
        "import sys, tracefit\n"
        "sys.addaudithook(lambda event, _: event in ('socket.connect', 'socket.getaddrinfo') and sys.exit(event))\n"
        "tracefit.suggest('example')\n"
        "print({'torch', 'sklearn'} & set(sys.modules))"
    )
    (home := tmp_path / "home").mkdir()
    # ONNX Runtime's telemetry is not Python, so no hook sees it. It begins by storing a device id.
    names = [name for name in os.environ if name.startswith(("HF_", "PATH"))]
    environment = {name: os.environ[name] for name in names} | {"HF_HUB_CACHE": HF_HUB_CACHE, "HOME": str(home)}
    environment["TRACEFIT_CACHE"] = str(tmp_path / "empty")
    assert (
        subprocess.check_output([*loopback_only, sys.executable, "-c", code], text=True, env=environment) == "set()\n"
    )
    assert not list(home.iterdir())
