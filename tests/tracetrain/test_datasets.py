"""Tables of pairs and rows in other forms, as training data."""

import csv
import json
from pathlib import Path

import pytest

import tracefit as library
from tracefit import WeightedLossTrainer


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_a_table_of_pairs_is_a_dataset_and_the_commands_data(tracefit, data, base, tmp_path, suffix):
    table = data["train"].select_columns(["source", "target", "label"])
    table = table.rename_columns({"source": "sentence1", "target": "sentence2"})
    {"csv": table.to_csv, "jsonl": table.to_json, "parquet": table.to_parquet}[suffix](
        path := tmp_path / f"pairs.{suffix}"
    )
    loaded = library.load_dataset(path)["train"]
    rows = [sorted(zip(one["source"], one["target"], one["label"], strict=True)) for one in (loaded, data["train"])]
    assert rows[0] == rows[1]
    run = ("--model", base, "--recipe", "linear-probe", "--fold", "1/2", "--output", tmp_path / "run")
    assert "training on 24 pairs, 4 of them links" in tracefit("train", "--data", path, *run).stderr
    assert len(list(csv.DictReader(Path(tmp_path / "run" / "scores.csv").read_text().splitlines()))) == 24
    judged = (path, tmp_path / "run" / "scores.csv", "--listed-only")
    metrics = json.loads((tmp_path / "run" / "metrics.json").read_text())
    assert json.loads(tracefit("evaluate", *judged, "--json").stdout) == pytest.approx(metrics)
    told = tracefit("errors", *judged, "-o", tmp_path / "errors.html").stderr
    assert "has {false_positives} false positives and {false_negatives} misses".format_map(metrics) in told


def test_rows_in_any_usual_form_keep_their_labels(build, data, tmp_path):
    labels, frame = list(data["train"]["label"]), data["train"].to_pandas()
    names = ["link" if label else "no link" for label in labels]
    encoded = data["train"].remove_columns("label").add_column("label", names).class_encode_column("label")
    assert encoded.features["label"].names == ["link", "no link"]
    trainer = build(WeightedLossTrainer)
    for rows in (encoded, data["train"][:], data["train"].to_list(), frame.assign(note=[1, "mixed"] * 24)):
        assert trainer.predict(rows).label_ids.tolist() == labels
        assert sum(library.load_dataset(rows)["train"]["label"]) == 8
    encoded.to_parquet(tmp_path / "pairs.parquet")
    assert sum(library.load_dataset(tmp_path / "pairs.parquet", fold="1/2")["test"]["label"]) == 4
