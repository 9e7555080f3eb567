"""`tracefit suggest --method`."""

import csv

import pytest

from sweeps.registry import known_methods
from tracedata.pairs import among
from tracedata.workspace.lookup import load_project
from tracerank.encoders.tiny import find_encoder
from tracerank.method import Task
from tracerank.validation import validation_splits


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.mark.parametrize("method", ["vsm", "vsm-feedback", "lsi", "embedding", "forest", "classifier", "clusters"])
def test_each_kind_of_method_ranks_the_unknown_pairs(tracefit, tmp_path, method):
    uses_encoder = method == "embedding" or known_methods()[method].startswith("tracetrain")
    encoder = ("--encoder", find_encoder("tiny-random").folder) if uses_encoder else ()
    tracefit("suggest", "example", "--method", method, *encoder, "--all", "-o", tmp_path / "out.csv")
    found = rows(tmp_path / "out.csv")
    assert len(found) == 25 * 70 - len(load_project("example").known)
    assert len({row["score"] for row in found}) > 100


def test_the_rule_comes_from_other_projects_when_no_link_is_known(tracefit, write_project, tmp_path):
    suggest = (
        "suggest",
        write_project(targets="id,text\nT1,Stop the pump.\nT2,Sound the alarm.\n"),
        "--no-links",
        "--method",
        "vsm",
    )
    assert "With under 4 known links" in tracefit(*suggest, "-o", tmp_path / "out.csv").stderr
    result = tracefit(
        *suggest, "--train-on", "example", "--rule", "threshold", "--cut", "f1", "-o", tmp_path / "out.csv"
    )
    assert "Fitted for F1 on held-out links" in result.stderr
    predicted = [row["source_id"] + row["target_id"] for row in rows(tmp_path / "out.csv") if row["predicted"] == "1"]
    assert predicted == ["S1T1", "S2T2"]


def test_a_rule_is_fitted_on_links_that_the_method_was_not_given():
    project = load_project("example")
    splits = validation_splits(Task(project.texts, project.known, complete=False))
    assert sum(len(split.truth.links) for split in splits) == len(project.known.links)
    assert not any(among(split.truth.pairs, split.task.labels.pairs).any() for split in splits)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--method", "magic"), "'magic' is not a method"),
        (("--method", "vsm", "--encoder", "some/model"), "uses no encoder"),
        (("--model", "run", "--cut", "f1"), "its own rule"),
        (("--method", "vsm", "--rule", "top-n"), "needs 4 known links"),
        (("--method", "vsm", "--cut", "recall:0.9"), "Only the ranker"),
        (("--cut", "recall:90"), "is not a cut"),
        (("--method", "forest", "--no-links"), "there are no links"),
    ],
)
def test_mistakes_get_one_line(refused, write_project, tmp_path, options, message):
    assert message in refused("suggest", write_project(), *options, "-o", tmp_path / "out.csv")
    assert not (tmp_path / "out.csv").exists()
