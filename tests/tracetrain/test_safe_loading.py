"""A model from a stranger runs none of its own code."""

import json
import shutil
from pathlib import Path

import pytest
import safetensors.torch
import torch


@pytest.fixture
def model(tiny_encoder, tmp_path):
    return Path(shutil.copytree(tiny_encoder, tmp_path / "model"))


@pytest.fixture
def uses(model, tmp_path):
    """Every command that loads an encoder."""
    (recipe := tmp_path / "quick.toml").write_text("max_length = 16\n[[stages]]\nlearning_rate = 0.01\nepochs = 1")
    return [
        ["train", "--data", "example", "--recipe", recipe, "--model", model, "--output", tmp_path / "run"],
        ["adapt", "example", "--model", model, "--epochs", 1, "--output", tmp_path / "base"],
        ["suggest", "example", "--encoder", model, "-o", tmp_path / "out.csv"],
        ["suggest", "example", "--method", "embedding", "--encoder", model, "-o", tmp_path / "out.csv"],
    ]


def test_pickled_weights_need_the_users_word(model, uses, tracefit, refused, monkeypatch):
    torch.save(safetensors.torch.load_file(model / "model.safetensors"), model / "pytorch_model.bin")
    (model / "model.safetensors").unlink()
    for arguments in uses:
        assert "TRACEFIT_ALLOW_PICKLE=1" in refused(*arguments)
    monkeypatch.setenv("TRACEFIT_ALLOW_PICKLE", "1")
    for arguments in uses:
        tracefit(*arguments)


def test_a_pickle_in_a_later_module_is_refused_too(model, uses, refused):
    (model / "2_Dense").mkdir()
    (model / "2_Dense" / "pytorch_model.bin").touch()
    assert "pickled" in refused(*uses[2])


def test_pickles_and_code_beside_safetensors_stay_unread(model, uses, tracefit, tmp_path):
    (model / "pytorch_model.bin").write_text("no pickle")
    (model / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = ("AutoConfig", "AutoModel", "AutoModelForSequenceClassification", "AutoModelForMaskedLM")
    for name, changes in (
        ("config.json", {"auto_map": dict.fromkeys(classes, "own.Model"), "hidden_act": "relu"}),
        ("tokenizer_config.json", {"auto_map": {"AutoTokenizer": ["own.Tokenizer", "own.Tokenizer"]}}),
    ):
        (model / name).write_text(json.dumps(json.loads((model / name).read_text()) | changes))
    for arguments in uses:
        tracefit(*arguments)
    assert not (tmp_path / "ran").exists()
