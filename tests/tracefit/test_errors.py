"""`tracefit errors`, and the kinds of file that it and `evaluate` take."""

import csv
import json

import pytest


@pytest.fixture
def project(write_project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    header = "source_id,target_id,score,predicted\n"
    (tmp_path / "a.csv").write_text(header + "S1,T1,0.9,1\nS1,T2,0.6,1\nS2,T1,0.8,1\nS2,T2,0.1,0\n")
    (tmp_path / "b.csv").write_text("Source ID;Target ID\nS2;T2\nS1;T3\n")
    return write_project(
        sources="id,text\nS1,Stop the pump.\nS2,<script>Sound</script> the alarm.\n",
        targets="id,text\nT1,=Cut the power.\nT2,Ring the bell.\nT3,Flash the lamp.\n",
        links="source_id,target_id\nS1,T1\nS2,T2\nS2,T3\n",
    )


def rows(path, *columns):
    return [" ".join(row[name] for name in columns) for row in csv.DictReader(path.read_text().splitlines())]


def test_the_worst_come_first_with_their_texts(project, tracefit, tmp_path):
    assert "2 false positives and 2 misses" in tracefit("errors", project, "a.csv", "-o", "out.csv").stderr
    assert rows(tmp_path / "out.csv", "error", "source_id", "target_id", "score", "rank", "target_text") == [
        "false positive S2 T1 0.8 1 '=Cut the power.",
        "false positive S1 T2 0.6 2 Ring the bell.",
        "miss S2 T3   Flash the lamp.",
        "miss S2 T2 0.1 2 Ring the bell.",
    ]
    tracefit("errors", project, "a.csv", "-o", "out.csv", "--top", 1, "--listed-only")
    assert rows(tmp_path / "out.csv", "source_id", "target_id") == ["S2 T1", "S2 T2"]


def test_two_methods_stand_side_by_side(project, tracefit, tmp_path):
    tracefit("errors", project, "a.csv", "b.csv", "-o", "out.csv", "--top", 1)
    found = rows(tmp_path / "out.csv", "source_id", "target_id", "predicted", "predicted_2")
    assert found == ["S2 T1 1 0", "S1 T3 0 1", "S2 T3 0 0", "S1 T1 1 0"]
    assert not any(rows(tmp_path / "out.csv", "rank_2"))  # a list of links ranks nothing
    tracefit("errors", project, "a.csv", "b.csv", "-o", "out.html")
    page = (tmp_path / "out.html").read_text()
    assert "&lt;script&gt;Sound" in page
    assert (page.count('"wrong">'), page.count('"right">')) == (7, 5)


def test_the_scores_are_not_overwritten(project, refused):
    assert "input" in refused("errors", project, "a.csv", "-o", "a.csv")


def test_a_file_is_taken_for_links_only_if_it_holds_nothing_else(project, tracefit, refused, tmp_path):
    assert json.loads(tracefit("evaluate", project, "b.csv", "--json").stdout)["precision"] == 0.5
    (tmp_path / "c.csv").write_text("source_id,target_id,similarity\nS1,T1,0.1\n")
    assert "'similarity'" in refused("evaluate", project, "c.csv")
    (tmp_path / "c.csv").write_text("source_id,target_id,score\nS1,T1,0.1\n")
    assert [*json.loads(tracefit("evaluate", project, "c.csv", "--json").stdout)] == ["map", "average_precision"]
    assert "'predicted'" in refused("errors", project, "c.csv", "-o", "out.csv")
