"""With dropout off, every way of computing a step gives the stock model's full-batch gradient."""

import pickle
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.losses import CosineSimilarityLoss
from torch.nn import functional
from transformers import AutoTokenizer

from tracerank.method import Task
from tracetrain.encoders import load_for_training
from tracetrain.fast import packed
from tracetrain.freezing import stage_parameters
from tracetrain.options import Execution
from tracetrain.recipe import load_recipe
from tracetrain.stage_data import stage_data

SCRIPT = Path(__file__).with_name("first_gradient.py")
first_gradient = runpy.run_path(str(SCRIPT))["first_gradient"]
STAGES = [("two-stage", 0), ("two-stage", 1), ("standard", 0), ("half-frozen", 0), ("linear-probe", 0)]


def assert_equals_stock(result, files, recipe, texts, labels, stage_index=0):
    gradient, rows, _ = result
    stage, model = recipe.stages[stage_index], load_for_training(files, 0)
    assert len(rows) == 32
    pairs, targets = labels.pairs[rows], torch.tensor(labels.is_link[rows]).long()
    sides = ([texts.sources[source] for source in pairs[:, 0]], [texts.targets[target] for target in pairs[:, 1]])
    tokenizer = AutoTokenizer.from_pretrained(files.folder)
    inputs = tokenizer(*sides, truncation=True, max_length=recipe.max_length, padding=True, return_tensors="pt")
    weights = torch.tensor([32 / (2 * 27), 32 / (2 * 5)]) if stage.loss == "weighted" else None
    functional.cross_entropy(model(**inputs).logits, targets, weights).backward()
    expected = {name: weight.grad for name, weight in stage_parameters(model, stage).items()}
    assert max(values.abs().max() for values in expected.values()) > 1e-2
    torch.testing.assert_close(gradient, expected, atol=5e-6, rtol=1e-4)


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta", "distilbert", "mpnet", "electra"])
def test_each_family_in_each_stage(encoder, example, batch, family):
    files = encoder(family)
    for name, stage in STAGES:
        case = (files, load_recipe(name, max_length=40), example.texts, batch)
        assert_equals_stock(first_gradient(*case, Execution(), stage), *case, stage)


@pytest.mark.parametrize(
    "execution",
    [Execution(accumulate=4), Execution(accumulate=5), Execution(fast_path=False, accumulate=3), Execution(cache_gb=0)],
    ids=["even passes", "uneven passes", "slow path", "no cache"],
)
def test_accumulation_and_the_slow_path(encoder, example, batch, execution):
    for stage in (0, 1):
        case = (encoder(), load_recipe("two-stage", max_length=40), example.texts, batch)
        assert_equals_stock(first_gradient(*case, execution, stage), *case, stage)


@pytest.mark.parametrize("family", ["bert", "mpnet"])
def test_the_padded_attention_that_gpus_use(encoder, example, batch, family, monkeypatch):
    monkeypatch.setattr(packed.Packing, "pad_attention", True)
    case = (encoder(family), load_recipe("standard", max_length=40), example.texts, batch)
    assert_equals_stock(first_gradient(*case, Execution()), *case)


@pytest.mark.parametrize("family", ["bert", "mpnet"])
def test_the_attention_that_dropout_uses(encoder, example, batch, family):
    files = encoder(family)
    config = files.folder / "config.json"
    config.write_text(
        config.read_text().replace('"attention_probs_dropout_prob": 0.0', '"attention_probs_dropout_prob": 1e-12')
    )
    assert "1e-12," in config.read_text().split("attention_probs_dropout_prob")[1][:12]
    case = (files, load_recipe("standard", max_length=40), example.texts, batch)
    assert_equals_stock(first_gradient(*case, Execution()), *case)


def bi_encoder_recipe():
    recipe = load_recipe("bi-encoder", max_length=40)
    stage = recipe.stages[0].model_copy(update={"sampler": "shuffled", "max_grad_norm": 0})
    return recipe.model_copy(update={"stages": (stage,)})


def assert_equals_stock_bi_encoder(result, files, recipe, texts, labels, stage_index=0):
    gradient, rows, _ = result
    batch = stage_data(Task(texts, labels), recipe, recipe.stages[stage_index]).labels[rows]
    model = SentenceTransformer(str(files.folder), local_files_only=True)
    model.max_seq_length = recipe.max_length
    sides = zip((texts.sources, texts.targets), batch.pairs.T, strict=True)
    features = [model.preprocess([side[at] for at in positions]) for side, positions in sides]
    CosineSimilarityLoss(model)(features, torch.tensor(batch.is_link).float()).backward()
    weights = model.transformers_model.named_parameters()
    expected = {name: weight.grad for name, weight in weights if weight.grad is not None}
    assert max(values.abs().max() for values in expected.values()) > 1e-2
    torch.testing.assert_close(gradient, expected, atol=5e-6, rtol=1e-4)


@pytest.mark.parametrize("passes", [1, 3])
def test_a_bi_encoder_under_accumulation(encoder, example, batch, passes):
    case = (encoder(), bi_encoder_recipe(), example.texts, batch)
    assert_equals_stock_bi_encoder(first_gradient(*case, Execution(accumulate=passes)), *case)


def test_two_cpu_ranks(encoder, example, batch, tmp_path, loopback_only):
    recipe = load_recipe("two-stage", max_length=40)
    jobs = [
        (files, recipe, example.texts, batch, Execution(accumulate=passes), stage)
        for files in (encoder(), encoder("electra"))
        for passes, stage in ((1, 0), (3, 0), (2, 1))
    ]
    jobs.append((encoder(), bi_encoder_recipe(), example.texts, batch, Execution(accumulate=3), 0))
    (job := tmp_path / "job").write_bytes(pickle.dumps(jobs))
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes=2"]
    subprocess.run([*loopback_only, *launch, "--main_process_ip=127.0.0.1", SCRIPT, job], check=True, timeout=200)
    for rank in (0, 1):
        for arguments, result in zip(jobs, pickle.loads(job.with_suffix(f".{rank}").read_bytes()), strict=True):
            assert (result[2].rank, result[2].processes) == (rank, 2)
            check = assert_equals_stock if arguments[1] is recipe else assert_equals_stock_bi_encoder
            check(result, *arguments[:4], arguments[5])
