"""`bi-encoder` and `clusters`."""

import csv
import json
import sys

import numpy as np
import pytest
from sentence_transformers import SentenceTransformer

from tracedata.pairs import Labels, Texts, as_pairs
from tracerank.method import Task
from tracetrain.data.stage_data import stage_data
from tracetrain.recipe import load_recipe

RUN = ("--data", "example", "--model", "tiny-random", "--max-length", "32", "--fold", "1/4")


def scores_in(path):
    return {(row["source_id"], row["target_id"]): row for row in csv.DictReader(path.read_text().splitlines())}


@pytest.fixture(scope="module")
def bi_encoder(tracefit, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bi-encoder")
    tracefit("train", *RUN, "--recipe", "bi-encoder", "--output", folder)
    return folder


def test_plain_sentence_transformers_gives_the_same_cosines(bi_encoder, example):
    model = SentenceTransformer(str(bi_encoder), local_files_only=True)
    cosines = model.similarity(*(model.encode(list(side.texts)) for side in (example.sources, example.targets)))
    threshold = json.loads((bi_encoder / "rule.json").read_text())["value"]
    for (source, target), row in scores_in(bi_encoder / "scores.csv").items():
        cosine = cosines[example.sources.positions[source], example.targets.positions[target]]
        assert float(row["score"]) == pytest.approx(cosine.item(), abs=1e-5)
        assert row["predicted"] == str(int(float(row["score"]) >= threshold))


def test_a_killed_run_equals_an_unbroken_one(bi_encoder, root, tracefit, kill_when, tmp_path):
    script = [sys.executable, root / "train" / "bi_encoder.py", *RUN, "--output", tmp_path]
    kill_when([*script, "--checkpoint-seconds", "0"], tmp_path, "stage-1/checkpoint-[6-9]/whole")
    assert "Resuming from" in tracefit("train", *RUN, "--recipe", "bi-encoder", "--output", tmp_path).stderr
    for name in ("model.safetensors", "scores.csv", "rule.json", "curves.csv"):
        assert (tmp_path / name).read_bytes() == (bi_encoder / name).read_bytes(), name


def test_under_bf16_the_reloaded_checkpoint_gives_the_runs_own_scores(tracefit, tmp_path):
    tracefit("train", *RUN, "--recipe", "contrastive", "--precision", "bf16", "--output", tmp_path / "run")
    tracefit("suggest", "example", "--no-links", "--all", "--model", tmp_path / "run", "-o", tmp_path / "all.csv")
    suggested = scores_in(tmp_path / "all.csv")
    for pair, row in scores_in(tmp_path / "run" / "scores.csv").items():
        assert float(suggested[pair]["score"]) == pytest.approx(float(row["score"]), abs=1e-6)


def test_clusters_suggests_from_its_checkpoint_what_it_scored(tracefit, tmp_path):
    tracefit("train", *RUN, "--recipe", "clusters", "--output", tmp_path / "run")
    tracefit("suggest", "example", "--no-links", "--all", "--model", tmp_path / "run", "-o", tmp_path / "all.csv")
    suggested = scores_in(tmp_path / "all.csv")
    assert len({(source, row["score"]) for (source, _), row in suggested.items()}) == 25 * 25
    for pair, row in scores_in(tmp_path / "run" / "scores.csv").items():
        assert (suggested[pair]["score"], suggested[pair]["predicted"]) == (row["score"], row["predicted"])


def test_clusters_trains_on_targets_that_share_a_source():
    texts, recipe = Texts(("a", "b"), tuple("vwxyz")), load_recipe("clusters").model_copy(update={"validation": 0})
    labels = Labels(as_pairs([(0, 0), (0, 1), (0, 2), (1, 3)]), np.ones(4, bool)).over(texts.all_pairs())
    data = stage_data(Task(texts, labels), recipe, recipe.stages[0])
    assert data.texts == Texts(texts.targets, texts.targets)
    assert data.labels.links.tolist() == [[0, 1], [0, 2], [1, 2]]
    assert len(data.labels) == len({tuple(sorted(pair)) for pair in data.labels.pairs.tolist()}) > 3


def test_mistakes_get_one_line_before_training(tracefit, refused, bi_encoder, write_project, tmp_path):
    def train(*options):
        return refused("train", "--model", "tiny-random", *options, "--output", tmp_path / "out")

    many = load_recipe("clusters", clusters=71)
    (tmp_path / "many.toml").write_text(many.to_toml())
    assert "70 targets cannot fill 71 clusters" in train("--data", "example", "--recipe", tmp_path / "many.toml")
    one_link = write_project(links="source_id,target_id\nS1,T1\n")
    assert "holds no link" in train("--data", one_link, "--recipe", "bi-encoder")
    assert "shares text with" in train(*RUN, "--train-on", "example")
    tracefit("train", *RUN, "--recipe", "linear-probe", "--output", tmp_path / "pairs")
    assert "is a pair classifier" in train("--data", "example", "--recipe", "clusters", "--model", tmp_path / "pairs")
    assert not (tmp_path / "out").exists()
