import csv
import json
import subprocess
import sys

import pytest


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.fixture(scope="module")
def model(tracefit, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    tracefit("train", "--data", "example", "--model", "tiny-random", "--recipe", "linear-probe", "--output", folder)
    return folder


def test_suggest_ranks_every_unknown_pair(tracefit, model, write_project, tmp_path):
    folder = write_project(links="source_id,target_id,label\nS1,T1,1\nS2,T3,0\n")
    tracefit("suggest", folder, "--model", model, "--all", "-o", tmp_path / "a.csv")
    found = rows(tmp_path / "a.csv")
    assert list(found[0]) == ["source_id", "target_id", "score", "rank", "predicted"]
    assert {row["source_id"] + row["target_id"] for row in found} == {"S1T2", "S1T3", "S2T1", "S2T2"}
    assert [row["rank"] for row in found] == ["1", "2", "1", "2"]
    assert float(found[0]["score"]) > float(found[1]["score"])
    assert all(row["predicted"] == str(int(float(row["score"]) >= 0.5)) for row in found)
    files = (folder / "sources.csv", folder / "targets.csv", "--links", folder / "links.csv")
    tracefit("suggest", *files, "--model", model, "--all", "-o", tmp_path / "b.csv")
    assert rows(tmp_path / "b.csv") == found


def test_suggest_keeps_the_predicted_pairs_and_three_runners_up(tracefit, model, tmp_path):
    for name, options in (("all", ["--all"]), ("short", [])):
        tracefit("suggest", "example", "--no-links", "--model", model, *options, "-o", tmp_path / name)
    every, expected = rows(tmp_path / "all"), []
    for source in dict.fromkeys(row["source_id"] for row in every):
        ranked = [row for row in every if row["source_id"] == source]
        expected += ranked[: sum(row["predicted"] == "1" for row in ranked) + 3]
    assert len(expected) < len(every) == 25 * 70
    assert rows(tmp_path / "short") == expected


def test_an_id_like_a_formula_stays_text_and_still_evaluates(tracefit, model, write_project, tmp_path):
    folder = write_project(sources="id,text\n=1+1,Stop.\n", links="source_id,target_id\n=1+1,T1\n")
    tracefit("suggest", folder, "--no-links", "--model", model, "-o", tmp_path / "out.csv")
    assert {row["source_id"] for row in rows(tmp_path / "out.csv")} == {"'=1+1"}
    assert not tracefit("evaluate", folder, tmp_path / "out.csv").stderr


def test_suggest_refuses_mistakes(refused, model, write_project, tmp_path):
    from tracerank.encoders.tiny import find_encoder

    folder, output = write_project(), tmp_path / "out.csv"
    assert "input files" in refused("suggest", folder, "--model", model, "-o", folder / "links.csv")
    assert "not a trained link classifier" in refused(
        "suggest", folder, "--model", find_encoder("tiny-random").folder, "-o", output
    )
    assert "is not a project" in refused("suggest", tmp_path / "nowhere", "--model", model, "-o", output)
    assert "no config.json" in refused("suggest", folder, "--model", folder, "-o", output)
    assert not output.exists()


def test_evaluate_counts_absent_pairs_unless_listed_only(tracefit, write_project, tmp_path):
    (path := tmp_path / "scores.csv").write_text("source_id;target_id;score;predicted\nS1;T2;0,9;1\nS1;T1;0,8;1\n")
    whole = json.loads(tracefit("evaluate", write_project(), path, "--json").stdout)
    listed = json.loads(tracefit("evaluate", write_project(), path, "--json", "--listed-only").stdout)
    assert (whole["precision"], whole["recall"], whole["map"]) == (0.5, 0.5, pytest.approx((1 / 2 + 1 / 3) / 2))
    assert (listed["precision"], listed["recall"], listed["map"]) == (0.5, 1.0, 0.5)


def test_evaluate_points_to_no_links(tracefit, write_project, tmp_path):
    (path := tmp_path / "scores.csv").write_text("source_id,target_id,score,predicted\nS1,T2,0.9,1\n")
    assert "--no-links" in tracefit("evaluate", write_project(), path).stderr


def test_help_imports_nothing_heavy():
    code = "import sys, tracefit.cli; print({'numpy', 'torch', 'pydantic', 'optuna'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
